package game_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// These tests take the advice from each message, and follow it.

func adviceIn(t *testing.T, err error, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(fmt.Sprint(err))
	if found == nil {
		t.Fatalf("there is no %s in: %v", pattern, err)
	}
	return found[1]
}

func inShell(t *testing.T, line string) string {
	t.Helper()
	out, err := exec.Command(testutil.Need(t, "sh"), "-c", line).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

func TestTheAdviceForAProgramThatCannotBeStarted(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"game", "my game"} {
		if err := os.WriteFile(name, []byte("#!/bin/sh\necho \"it ran with [$*]\"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	check := func(typed string) error {
		_, err := surefoot.Check(t.Context(), configure(t, inShell(t, "printf %s "+typed), nil))
		return err
	}
	for _, typed := range []string{"exec:./game", "exec:'./my game'"} {
		inShell(t, adviceIn(t, check(typed), `(chmod .*)`))
		adviceIn(t, check(typed), `(it ran with \[\])`)
	}
	adviceIn(t, check(adviceIn(t, check("exec:"), `as (\S+),`)), `(it ran with \[\])`)
	for _, typed := range []string{"exec:", "'exec:./my game -nullrhi'"} {
		adviceIn(t, check(adviceIn(t, check(typed), `(?m)("exec:.*")$`)), `(it ran with \[-nullrhi\])`)
	}
}

func TestTheAdviceForASettingThatIsMisspelt(t *testing.T) {
	t.Parallel()
	levelled := opening(1, strings.Replace(plainHello, "{", `{"options":{"level":"number"},`, 1))
	trainer := listen(t, surefoot.Settings{"env.levle": 3})
	dial(t, trainer, levelled).expect(bye)
	_, err := trainer.Ended()
	trainer = listen(t, surefoot.Settings{adviceIn(t, err, `the nearest is (\S+)`): 3})
	g := dial(t, trainer, levelled)
	g.expect(welcome)
	g.expect(reset)
	g.play(reset)
	trainer.Finished()
}

func TestTheAdviceForAGameThatWaits(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	crowded := listen(t, surefoot.Settings{"worlds": 1})
	first := enter(t, crowded)
	dial(t, crowded, opening(1, plainHello))
	crowded.Hears("raise worlds")
	first.play(reset)
	run := crowded.Finished().Run
	roomy := testutil.Listen(t, func(ctx context.Context, progress func(surefoot.Progress)) (surefoot.Result, error) {
		return surefoot.Resume(ctx, run, surefoot.Settings{"worlds": 2, "steps": 400},
			surefoot.Options{Progress: progress})
	})
	first = enter(t, roomy)
	enter(t, roomy)
	first.play(reset)
	roomy.Finished()
}

func TestTheAdviceForAMissingToken(t *testing.T) {
	t.Setenv("SUREFOOT_TOKEN", "0123456789abcdef")
	trainer := listen(t, nil)
	variable := adviceIn(t, fmt.Errorf("%s", dial(t, trainer, opening(1, plainHello)).expect(bye)), `the trainer's (\w+)`)
	g := dial(t, trainer, opening(1, strings.Replace(plainHello, "{", `{"token":"`+os.Getenv(variable)+`",`, 1)))
	g.expect(welcome)
	g.expect(reset)
	g.play(reset)
	trainer.Finished()
}

func TestWhatTheAdviceNamesIsInTheHeader(t *testing.T) {
	header, err := os.ReadFile(filepath.Join(testutil.Root(), "sdk", "surefoot.h"))
	sources, _ := filepath.Glob("*.go")
	if err != nil || sources == nil {
		t.Fatal("cannot read the header and the sources:", err)
	}
	for _, source := range sources {
		text, _ := os.ReadFile(source)
		for _, name := range regexp.MustCompile(`\b(surefoot_[a-z]+|SUREFOOT_TOKEN)\b`).FindAllString(string(text),
			-1) {
			if !regexp.MustCompile(`\b` + name + `\b`).Match(header) {
				t.Errorf("%s names %s, and the header does not have it", source, name)
			}
		}
	}
}
