package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/model"
)

// fields describes those of the run's policy, and says which of them it reads as images.
func (r result) fields() (fields []string) {
	r.t.Helper()
	policies, err := model.ReadFile(filepath.Join(r.Run, model.FileName))
	if err != nil {
		r.t.Fatal(err)
	}
	for _, f := range policies[0].Design.Observation {
		fields = append(fields, fmt.Sprint(f.Name, " ", f.Kind))
	}
	for i, im := range policies[0].Design.Images {
		fields[im.Field] += fmt.Sprintf(" in %d planes", policies[0].Schema.Inputs.Images[i].Channels)
	}
	return fields
}

func (r result) hasFields(want ...string) result {
	r.t.Helper()
	if got := r.fields(); !slices.Equal(got, want) {
		r.t.Errorf("the fields are %q; want %q", got, want)
	}
	return r
}

var learnsPictures = []string{"steps=1600", "learning_rate=0.002"}

func TestPythonPicturesTrainAlikeInEveryForm(t *testing.T) {
	t.Parallel()
	r := train(t, "pictured.py:Lamp").finished().hasFields("obs image in 3 planes")
	trainAlike(t, r, "pictured.py:ChannelsFirst", "pictured.py:InFloats", "pictured.py:Lazy", "pictured.py:InTuple")
}

func TestPythonPicturesAndGridsAreLearned(t *testing.T) {
	t.Parallel()
	type world struct {
		name   string
		fields []string
	}
	each(t, map[string]world{
		"beside a field": {"Beside", []string{"camera image in 3 planes", "sign categories"}},
		"vector":         {"vector", []string{"obs image in 3 planes"}},
		"stacked":        {"stacked", []string{"obs image in 6 planes"}},
		"many agents":    {"Pair", []string{"obs image in 3 planes"}},
		"MiniGrid":       {"Cells", []string{"image categories in 21 planes", "direction categories", "mission floats"}},
		"boards": {"Boards", []string{
			"board categories in 3 planes", "counts floats", "flags floats in 4 planes", "memory floats", "tiny floats",
		}},
	}, func(t *testing.T, w world) {
		r := train(t, "pictured.py:"+w.name, learnsPictures...).finished().hasFields(w.fields...)
		r.scoresAtLeast(2.6) // chance gives 2
	})
}

func TestPythonPicturesThatAreNotBytesAreNamed(t *testing.T) {
	t.Parallel()
	each(t, map[string][]string{
		"dim":       {"dim", "image.scale", "floats from 0.00391 to 0.996", "Multiply it by 255"},
		"undefined": {"undefined", "obs.nonfinite", "obs[2,3,1] is NaN"},
		"glaring":   {"glaring", "obs.range", "obs[2,3,1] is 300"},
		"turned":    {"turned", "obs.shape", "has shape (3, 11, 13)"},
	}, func(t *testing.T, c []string) {
		r := train(t, "pictured.py:Spoiled", "env.how="+c[0], "guard.on_fault=stop", "worlds=1").ended(3, c[1])
		mentions(t, r.Findings[0].Message, c[2:]...)
	})
}

func TestAPythonControllerIsGivenPicturesAsBytes(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "lamps.sfrec")
	start(t, "record", "pictured.py:Beside", "--by", "pictured.py:knows", "--episodes", "10", "--out", file,
		"workers=1").wait().finished().scoresAtLeast(4)
}

// A run of the first release has no net.encoder, and was trained on a picture's values as floats.
func TestARunWithNoEncoderKeepsItsFloats(t *testing.T) {
	t.Parallel()
	r := train(t, "pictured.py:Lamp", "net.encoder=none", "steps=200").finished().hasFields("obs floats")
	file := filepath.Join(r.Run, "config.toml")
	settings, _ := os.ReadFile(file)
	settings = regexp.MustCompile(`(?m)^encoder = .*\n`).ReplaceAll(settings, nil)
	alone := filepath.Join(t.TempDir(), model.FileName)
	weights, _ := os.ReadFile(filepath.Join(r.Run, model.FileName))
	if err := errors.Join(os.WriteFile(file, settings, 0o600), os.WriteFile(alone, weights, 0o600)); err != nil {
		t.Fatal(err)
	}
	r.eval()
	start(t, "eval", alone, "--env", "pictured.py:Lamp", "--episodes", "1").wait().finished()
	train(t, "pictured.py:Lamp", "from="+r.Run, "steps=200").finished().hasFields("obs floats")
	train(t, "pictured.py:Pair", "opponent="+r.Run, "steps=200").finished().hasFields("obs floats")

	played := filepath.Join(t.TempDir(), "lamps.sfrec")
	start(t, "record", "pictured.py:Lamp", "--by", r.Run, "--episodes", "5", "--out", played,
		"workers=1").wait().finished()
	imitate(t, played, "--env", "pictured.py:Lamp", "--epochs", "1").finished().hasFields("obs floats")
	start(t, "resume", r.Run, "--steps", "400").wait().finished().hasFields("obs floats")
}

func TestMinariDatasetsOfPicturesAreCloned(t *testing.T) {
	t.Setenv("MINARI_DATASETS_PATH", t.TempDir())
	runPython(t, "-B", filepath.Join("testdata", "make_pictured_dataset.py"))
	clone := imitate(t, "minari:lamp/rule-v0", "--env", "pictured.py:Beside", "learning_rate=0.002").finished()
	clone.hasFields("camera image in 3 planes", "sign categories").eval("workers=1").scoresAtLeast(4)
}
