package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func putFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

func fileAt(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// putPolicies makes the run r, with a group for each name.
func putPolicies(t *testing.T, settings string, d model.Design, names ...string) {
	t.Helper()
	d.Activation = "tanh"
	d.InputLimit = 10
	d.Observation = []env.Field{env.Categories("pits", 3)}
	d.Action = []env.Head{env.Discrete("move", 2)}
	var policies []*model.Policy
	for _, d.Name = range names {
		policies = append(policies, model.New(d))
	}
	var data bytes.Buffer
	if file, err := model.NewFile(policies); err != nil || file.Write(&data) != nil {
		t.Fatal("cannot write the policy", err)
	}
	putFile(t, filepath.Join("r", model.FileName), data.Bytes())
	putFile(t, filepath.Join("r", "config.toml"), []byte(settings))
}

func TestExportReplacesOnlyAnExport(t *testing.T) {
	released := filepath.Join(testutil.Root(), "internal", "model", "export", "testdata")
	t.Chdir(t.TempDir())
	putPolicies(t, "", model.Design{}, "red", "blue")
	header := fileAt(t, released, "version1.h")
	for name, data := range map[string][]byte{
		"code": []byte("int main() {}\n"), "added to": append(bytes.Clone(header), "int main() {}\n"...),
		"another's graph": []byte("\x08\x07\x12\x07pytorch"),
	} {
		putFile(t, "main-blue.cpp", data)
		run(t, "export r --out main.cpp", 2, "main-blue.cpp exists", "Nothing was written")
		if _, err := os.Stat("main-red.cpp"); err == nil || !bytes.Equal(fileAt(t, "main-blue.cpp"), data) {
			t.Errorf("%s: something was written", name)
		}
	}
	for _, data := range [][]byte{
		nil, header, bytes.ReplaceAll(header, []byte("\n"), []byte("\r\n")),
		fileAt(t, released, "version1.weights"), fileAt(t, released, "version1-godot.onnx"),
	} {
		putFile(t, "earlier", data)
		for _, format := range []string{"c", "onnx", "weights", "c"} {
			run(t, "export r --group red --out earlier --format "+format, 0)
		}
	}
}

func TestExportFollowsALinkOnlyToAnExport(t *testing.T) {
	t.Chdir(t.TempDir())
	putPolicies(t, "", model.Design{}, "red")
	if err := os.Symlink("target", "link.h"); err != nil {
		t.Skip(err)
	}
	run(t, "export r --out link.h", 2, "leads to no file")
	putFile(t, "target", []byte("mine"))
	run(t, "export r --out link.h", 2, "is not an export")
	putFile(t, "target", nil)
	run(t, "export r --out link.h", 0)
	if _, err := os.Readlink("link.h"); err != nil || !bytes.Contains(fileAt(t, "target"), []byte("link_act")) {
		t.Error("the link was replaced, and not its target", err)
	}
}

func TestExportFollowsThePolicyAndHoldsNothingOfItsRun(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	const settings = "environment = 'gym:Taxi-v4'\npython.categories = 3\nenv.api_key = 'hunter2'"
	putPolicies(t, settings, model.Design{Masked: true, Noise: 1}, "taxi")
	for _, name := range []string{"p.h", "p.onnx", "p.weights"} {
		run(t, "export r --json --out "+filepath.Join(folder, name), 0, `"noise":1`, "It samples")
		for _, secret := range []string{"hunter2", "Taxi", filepath.Base(filepath.Dir(folder))} {
			if bytes.Contains(fileAt(t, name), []byte(secret)) {
				t.Errorf("%s holds %s", name, secret)
			}
		}
	}
	run(t, "export r --out p.h --noise 0 --json", 0, `"noise":0`,
		"p_act(NULL, obs, mask, action)", "counts as the last")
	run(t, "export r --out p.onnx --mask none", 2, "trained with a mask", "--set python.mask=none")
}

func TestGroupsWhoseFilesWouldClashAreExportedAsAdvised(t *testing.T) {
	t.Chdir(t.TempDir())
	putPolicies(t, "", model.Design{}, "a-b", "a_b")
	run(t, "export r --out p.onnx", 0, "p-a-b.onnx", "p-a_b.onnx")
	advice := []string{"export r --format c --group a-b --out p-1.h", "export r --format c --group a_b --out p-2.h"}
	run(t, "export r --out p.h", 2, advice...)
	for _, command := range advice {
		run(t, command, 0, strings.Fields(command)[5])
	}
}
