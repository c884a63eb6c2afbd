//go:build unix

package tests

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

const lockedWorld = `
import gymnasium as gym, numpy as np

class World(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(2)
    PAY = 1

    def __init__(self, api_key=None, fails=False, **others):
        self.key, self.fails, self.others = api_key, fails, others

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        if self.fails and self.key and self.np_random.random() < 0.005:
            raise OSError(f"the server turned down {self.key}")
        return np.zeros(1, np.float32), self.PAY + (self.key is not None), True, False, {}
`

const secret = "sk-9f8e7d6c5b4a"

// user has a home, and a project in it.
type user struct {
	t             *testing.T
	home, project string
}

func newUser(t *testing.T, name string) user {
	t.Helper()
	top, _ := filepath.EvalSymlinks(t.TempDir())
	u := user{t, filepath.Join(top, name), filepath.Join(top, name, "project")}
	u.write("world.py", lockedWorld)
	return u
}

func (u user) write(name, text string) {
	u.t.Helper()
	err := errors.Join(
		os.MkdirAll(u.project, 0o777),
		os.WriteFile(filepath.Join(u.project, name), []byte(text), 0o777),
	)
	if err != nil {
		u.t.Fatal(err)
	}
}

// take copies a file or a folder to the project.
func (u user) take(from, name string) {
	u.t.Helper()
	command := exec.CommandContext(u.t.Context(), "cp", "-R", from, filepath.Join(u.project, name))
	if out, err := command.CombinedOutput(); err != nil {
		u.t.Fatal(err, string(out))
	}
}

// types runs a line of the shell, in which surefoot is the program.
func (u user) types(line string) (r result) {
	u.t.Helper()
	script := fmt.Sprintf(`surefoot() { %q "$@"; }; %s`, program, line)
	command := exec.CommandContext(u.t.Context(), "sh", "-c", script)
	command.Dir = u.project
	command.Env = append(os.Environ(), "HOME="+u.home, "XDG_CONFIG_HOME=", "PWD="+u.project, activated(u.t))
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	_ = command.Run() // the status is in the result
	_ = json.Unmarshal(stdout.Bytes(), &r)
	r.t = u.t
	r.exit = command.ProcessState.ExitCode()
	r.output = stderr.String() + stdout.String()
	return r
}

func (r result) exits(status int, phrases ...string) result {
	r.t.Helper()
	if r.exit != status {
		r.t.Fatalf("got exit %d, and not %d:\n%s", r.exit, status, r.output)
	}
	mentions(r.t, r.output, phrases...)
	return r
}

const briefly = " --steps 600 --set worlds=2 --set workers=1 --set ppo.batch=300"

func TestACopiedOrMovedProjectUsesItsOwnWorld(t *testing.T) {
	t.Parallel()
	u := newUser(t, "alice")
	u.types("surefoot train world.py:World --out runs/a" + briefly).exits(0)
	u.types("surefoot train py:world:World --out runs/b" + briefly).exits(0)
	u.types("surefoot record py:world:World --by random --episodes 30 --out play.sfrec").exits(0)
	u.take(u.project, "../copy")
	copied := user{t, u.home, filepath.Join(u.home, "copy")}
	copied.write("world.py", strings.Replace(lockedWorld, "PAY = 1", "PAY = 70", 1))
	copied.types("surefoot eval runs/a").exits(0, "Mean return 70", filepath.Join("copy", "world.py"))
	copied.types("surefoot eval runs/b").exits(0, "Mean return 70")
	copied.types("surefoot imitate play.sfrec --epochs 1 --out clone && surefoot eval clone").exits(0, "Mean return 70")
	u.types("surefoot eval ../copy/runs/a").exits(0, "Mean return 70")
	u.types("mv runs/a ../../alone && surefoot eval ../../alone").exits(0, "Mean return 1 ")
	copied.types("rm -r ../project && surefoot resume runs/a --steps 1200").exits(0, "mean return 70")
}

func TestReportsAndRecordingsHoldNoSecretAndWorkForTheirOwner(t *testing.T) {
	t.Parallel()
	owner, stranger := newUser(t, "alice"), newUser(t, "bob")
	keyed := " --set env.api_key=" + secret
	owner.types("surefoot train world.py:World --out $PWD/runs/a --set env.fails=true --set eval.every=600"+
		keyed+briefly).exits(0, "leaves out env.api_key")
	owner.types("surefoot record world.py:World --by random --episodes 30 --out play.sfrec"+keyed).
		exits(0, "env.api_key")
	owner.types("surefoot export runs/a --out p.h && surefoot export runs/a --out p.onnx").exits(0)
	for _, name := range []string{
		"runs/a/faults/0001/finding.txt", "runs/a/faults/0001/episode.safetensors", "play.sfrec",
		"runs/a/policy.safetensors", "runs/a/best.safetensors", "p.h", "p.onnx",
	} {
		text := read(t, filepath.Join(owner.project, name))
		if strings.Contains(text, secret) || strings.Contains(text, owner.home) {
			t.Errorf("%s holds the key or the home folder", name)
		}
	}
	owner.types("surefoot replay runs/a/faults/0001").exits(3, secret)
	owner.types("cp -R runs/a/faults/0001 ../sent && cd / && surefoot replay $HOME/sent").exits(3, secret)
	const imitateAndEval = "surefoot imitate play.sfrec --epochs 1 --out runs/clone && surefoot eval runs/clone"
	owner.types(imitateAndEval).exits(0, "Mean return 2 ")
	owner.types("find $HOME -path '*surefoot/private*' -perm -004 | wc -l | grep -x ' *0'").exits(0)

	// The report comes back to its owner, with another's world.
	owner.types("mkdir -p ../zip/runs/b/faults && cp -R ../sent ../zip/runs/b/faults/0001").exits(0)
	owner.types("cp world.py ../zip && cd ../zip && surefoot replay runs/b/faults/0001").exits(0, "settings.private")

	stranger.take(filepath.Join(owner.home, "sent"), "sent")
	stranger.take(filepath.Join(owner.project, "play.sfrec"), "play.sfrec")
	stranger.types("surefoot replay sent").exits(0, "settings.private", "env.api_key")
	stranger.types("surefoot replay sent --set env.api_key=mine").exits(3, "turned down mine")
	stranger.types(imitateAndEval).exits(0, "settings.private", "Mean return 1 ")
	stranger.take(filepath.Join(owner.project, "runs"), "theirs")
	stranger.types("surefoot replay theirs/a/faults/0001").exits(3, "turned down") // a whole run has its config.toml
}

func TestWithAnotherWorldNoCodeOfTheRunIsRun(t *testing.T) {
	t.Parallel()
	u := newUser(t, "alice")
	u.write("theirs.py", "open('ran', 'w')\nimport gymnasium\nclass Wrapper(gymnasium.Wrapper): pass\n"+
		"def anything(world): return [1, 1]\ndef first(world): return [1, 0]\n")
	u.write("python", fmt.Sprintf("#!/bin/sh\ntouch ran\nexec %q \"$@\"\n", testutil.Python(t)))
	for name, c := range map[string]struct{ settings, cure string }{
		"harmless": {"--python ./python --set python.mask=theirs.py:anything", ""},
		"masked":   {"--set python.mask=theirs.py:first", "--set python.mask="},
		"wrapped":  {"--set python.wrappers=theirs.py:Wrapper", "--set python.wrappers="},
	} {
		u.types("surefoot train world.py:World --out " + name + " " + c.settings + briefly + " && rm ran").exits(0)
		eval := "surefoot eval " + name + " --episodes 2 --env world.py:World "
		if c.cure != "" {
			refusal := u.types(eval).exits(2, "To do without it: "+c.cure+"\n")
			_, trusting, _ := strings.Cut(refusal.output, "If you trust it: ")
			u.types("test ! -e ran && " + eval + strings.SplitN(trusting, "\n", 2)[0] + " && rm ran").exits(0)
		}
		u.types(eval + c.cure + " && test ! -e ran").exits(0)
		u.types("surefoot resume " + name + " --set environment=world.py:World; test ! -e ran").exits(0)
	}
}

func TestASettingBelowEnvIsRefusedAndNoneIsNone(t *testing.T) {
	t.Parallel()
	u := newUser(t, "alice")
	for _, world := range []string{"world.py:World", "cartpole"} {
		u.write("a.toml", fmt.Sprintf("environment = %q\n[env]\nsteps = 5e6\n", world))
		u.types("surefoot train a.toml").exits(2, "written below [env]", `"steps" = ...`)
	}
	u.write("a.toml", "environment = 'world.py:World'\n[env]\n\"steps\" = 5e6\n")
	u.types("surefoot train a.toml --out a --set env.api_key=None" + briefly).exits(0)
	u.types("surefoot eval a").exits(0, "Mean return 1 ")
}

func TestALostAnswerAndATightAddressSpaceAreErrors(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has /dev/full, and enforces ulimit -v")
	}
	u := newUser(t, "alice")
	u.types("surefoot train cartpole --out a" + briefly + " | head -c 1").exits(0)
	for _, line := range []string{"eval a --json", "eval a", "resume a --json", "envs", "export a --out a.h --json"} {
		u.types("surefoot "+line+" > /dev/full").exits(1, "no space left")
	}
	u.types("ulimit -v 3000000; surefoot train cartpole --set net.hidden=4096,4096,4096").
		exits(2, "address space", "ulimit -v")
	u.types("ulimit -v 3000000; surefoot train cartpole" + briefly).exits(0)
}

// Each command here is refused or ends with advice. The commands in that advice must then work, as they are printed.
func TestTheCommandsThatMessagesAdviseWork(t *testing.T) {
	t.Parallel()
	u := newUser(t, "alice")
	u.write("few.toml", "environment = 'cartpole'\nsteps = 300\n")
	u.types(`set -e
		surefoot train few.toml --out "a run"
		for r in gone damaged bare silent; do cp -R "a run" $r; done
		rm -r gone/checkpoints bare/policy.safetensors silent/config.toml
		for f in damaged/checkpoints/*; do echo > $f; done
		surefoot record cartpole --by random --episodes 3 --out r.sfrec
		surefoot imitate r.sfrec --epochs 1 --out clone
		cp -R clone lost
		rm -r lost/checkpoints`).exits(0)
	for _, line := range []string{
		`train few.toml --out "a run"`, `resume "a run" --steps 100`,
		"resume gone", "resume damaged", "resume lost", "resume silent", "resume clone --steps 5",
		"eval bare", "eval bare/best.safetensors",
		`train "a run"`, "train cartpol", "train CartPole-v1", "train cartpole --set stepz=1", "train few.toml",
		`imitate "a run"`, "imitate r.sfrec --epochs 1", "record cartpole --by random --out s.sfrec",
	} {
		advised := 0
		for text := range strings.Lines(u.types("surefoot " + line).output) {
			_, advice, found := strings.Cut(text, " "+program+" ")
			advice = strings.ReplaceAll(strings.TrimSpace(advice), "ENV", "cartpole")
			if !found {
				continue
			}
			if command := strings.Fields(advice)[0]; slices.Contains([]string{"train", "imitate"}, command) {
				advice += " --set steps=300 --set imitate.epochs=1" // to keep it short
			}
			advised++
			if u.types("surefoot "+advice).exit != 0 {
				t.Errorf("%s advises %s, which gives:\n%s", line, advice, u.types("surefoot "+advice).output)
			}
		}
		if advised == 0 {
			t.Errorf("%s advises no command", line)
		}
	}
}
