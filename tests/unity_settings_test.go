package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

// trainFromYAML trains one of the tests' Unity games, with no settings but a file's. The file is in a folder.
func trainFromYAML(t *testing.T, folder, text string) result {
	t.Helper()
	path := filepath.Join(folder, "config.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return start(t, "train", path, "environment="+unityBuild(t), "--out", filepath.Join(folder, "run")).wait()
}

func TestAUnityFileGivesLessonsAndDemonstrations(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	var records []unitygame.Agent
	var actions [][]float32
	for i := range 60 {
		seen := make([]float32, 3)
		seen[i%3] = 1
		records = append(records, unitygame.Agent{Behaviour: pupil, Sensors: unitygame.Vector(seen...)},
			unitygame.Agent{Behaviour: pupil, Sensors: unitygame.Vector(0, 0, 0), Done: true, Reward: 1})
		actions = append(actions, []float32{0}, []float32{float32(i % 3)})
	}
	if err := os.WriteFile(filepath.Join(folder, "Pupil.demo"), unitygame.Demo(records, actions), 0o666); err != nil {
		t.Fatal(err)
	}
	// With no learning rate, only the demonstrations can take a pupil past the threshold.
	r := trainFromYAML(t, folder, `
default_settings:
  hyperparameters: {batch_size: 64, buffer_size: 128, learning_rate: 0}
  network_settings: {hidden_units: 16, num_layers: 1}
  max_steps: 1e3
behaviors:
  Pupil:
    behavioral_cloning: {demo_path: Pupil.demo}
environment_parameters:
  level:
    curriculum:
      - {name: Easy, value: 1, completion_criteria: {behavior: Pupil, threshold: 0.7, min_lesson_length: 50}}
      - {name: Hard, value: 2}
`).finished()
	if level := r.whole().World["Quiz/Level"]; level != 2 {
		t.Errorf("the game ended at level %v", level)
	}
	if late := r.Groups["Late Visitor"]; late.Episodes == 0 || late.MeanReturn > 0.7 {
		t.Errorf("a behaviour that has no demonstrations, and has learned nothing, scored %+v", late)
	}
}

func TestAUnityFileGivesPOCAAndSelfPlay(t *testing.T) {
	t.Parallel()
	const file = `
behaviors:
  Striker:
    trainer_type: poca
    hyperparameters: {batch_size: 64, buffer_size: 256, learning_rate: 0.01, learning_rate_schedule: constant}
    network_settings: {hidden_units: 16, num_layers: 1}
    max_steps: 4000
    self_play: {window: 3}
`
	r := trainFromYAML(t, t.TempDir(), file+"env_settings: {env_args: [--game, duel]}").finished()
	games := r.eval("--episodes", "200", "opponent=random").whole().Groups["Striker"].Games
	if games == nil || games.WinRate < 0.75 {
		t.Errorf("against random players: %+v", games)
	}
	mentions(t, trainFromYAML(t, t.TempDir(), file).ended(2).Error, "the game has the behaviour Pupil", "Striker")
}

func TestBehavioursThatAUnityFileAndItsGameDoNotShareAreNamed(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	r := trainFromYAML(t, folder, `
behaviors:
  Pupil: &small
    hyperparameters: {batch_size: 64, buffer_size: 128}
    network_settings: {hidden_units: 16, num_layers: 1}
    max_steps: 400
  Ghost: *small
`).finished("group.unlisted", "group.unused")
	mentions(t, r.Findings[0].Message, "Late Visitor", "the settings of Pupil")
	mentions(t, r.Findings[1].Message, "Ghost")

	recorded := start(t, "record", filepath.Join(folder, "config.yaml"), "environment="+unityBuild(t),
		"--by", "random", "--episodes", "1", "--out", filepath.Join(folder, "play.sfrec")).wait().finished()
	if notes := recorded.whole().Translated; len(notes) == 0 {
		t.Error("record has no notes on the file")
	}
}
