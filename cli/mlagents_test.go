package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

const poleFile = `behaviors:
  Pole:
    hyperparameters: {batch_size: 32, buffer_size: 128, learning_rate: 1e-3}
    network_settings: {hidden_units: 8, num_layers: 1}
    max_steps: 5e2
    time_horizon: 50
`

func stored(t *testing.T, run, key string) any {
	t.Helper()
	settings, err := rundir.ReadSettings(run)
	if err != nil {
		t.Fatal(err)
	}
	return settings[key]
}

func TestAFileOfMLAgentsTrainsAndResumesWithoutIt(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "pole.yaml", []byte(poleFile+`checkpoint_settings: {run_id: pole}
environment_parameters:
  force:
    curriculum:
      - {name: Strong, value: 20, completion_criteria: {behavior: Pole, measure: progress, threshold: 0.5}}
      - {name: Weak, value: 10}
`))
	const command = "train pole.yaml --set environment=cartpole --set learning_rate=0.01 --set worlds=2 --json"
	var result surefoot.Result
	text := runWith(t.Context(), t, "", command, 0, "time_horizon: Not used", "Lesson 2 of 2 (Weak)")
	if err := json.Unmarshal([]byte(text), &result); err != nil {
		t.Fatal(err)
	}
	folder := filepath.Join("results", "pole")
	if result.Run != folder || len(result.Translated) != 3 || result.Translated[1].Keys[0] != "time_horizon" {
		t.Errorf("the run is %s, with the notes %v", result.Run, result.Translated)
	}
	rate, batch := stored(t, folder, "learning_rate"), stored(t, folder, "ppo.batch")
	if rate != 0.01 || batch != int64(128) {
		t.Errorf("it trained with a learning rate of %v, and a batch of %v", rate, batch)
	}
	if err := os.Remove("pole.yaml"); err != nil {
		t.Fatal(err)
	}
	run(t, "resume "+folder+" --steps 700 --json", 0, `"name":"Weak"`)
}

func TestAFilesProblemsComeWithThoseOfTheFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "pole.yml", []byte(poleFile+"    max_step: 3\n"))
	run(t, "check pole.yml --set environment=cartpole --set gama=1", 2, "2 bad settings", "on line 7", "nearest is gamma")
	run(t, "train pole.yml --run-id=a --num-envs 4", 2, "unknown flag", "--out results/a", "--set worlds=4")
}

func TestDQNTakesThePlaceOfSACForDiscreteActions(t *testing.T) {
	t.Chdir(t.TempDir())
	text := strings.Replace(poleFile, "    max_steps: 5e2", "    trainer_type: sac\n    max_steps: 100", 1)
	putFile(t, "pole.yaml", []byte(text))
	run(t, "train pole.yaml --set environment=cartpole --out r", 0, "DQN takes its place", "(dqn, ")
	run(t, "resume r --steps 120", 0, "(dqn, ")
	run(t, "train pole.yaml --set environment=cartpole --algo sac", 2, "SAC is for continuous actions")
}

func TestDemonstrationsAreImitatedFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "pole.yaml", []byte(poleFile+"    behavioral_cloning: {demo_path: played.sfrec}\n"))
	const command = "train pole.yaml --set environment=cartpole --set imitate.epochs=2 --out r"
	run(t, command, 2, "played.sfrec, which does not exist")
	run(t, "record cartpole --by random --episodes 5 --out played.sfrec", 0)
	run(t, command, 0, "Only demo_path is used")
	recordings, _ := stored(t, "r-clone", "imitate.recordings").([]any)
	if source, _ := stored(t, "r", "from").(string); filepath.Base(source) != "r-clone" || len(recordings) != 1 {
		t.Errorf("the run started from %q, and the clone imitated %v", source, recordings)
	}
}
