package python

import (
	"io"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestEachProcessGetsItsSettingsRelocated(t *testing.T) {
	t.Parallel()
	c := config.Defaults("ppo")
	c.Environment = "gym:Moved-v1"
	c.Python.Executable = testutil.Python(t)
	c.Python.Path = []string{"."}
	now := "CartPole"
	relocate := func(text string) string { return strings.Replace(text, "Moved", now, 1) }
	python := Python{Worlds: 1, Workers: 1, Output: io.Discard, Log: &finding.Log{}, Relocate: relocate}
	set, err := python.Start(t.Context(), &c)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = set.Close() }()
	now = "Acrobot"
	if err := set.Hosts[0].(*worker).restart(); err == nil || !strings.Contains(err.Error(), "other spaces") {
		t.Errorf("the second process did not get the new name: %v", err)
	}
}
