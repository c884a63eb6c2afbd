package godot

import (
	"strings"
	"testing"
)

func TestTheLastArgumentGivesTheActionRepeat(t *testing.T) {
	for arguments, want := range map[string]int{
		"": 0, "--speedup=4": 0, "--action_repeat=3 --speedup=4": 3, "--action_repeat=3 --action_repeat=5.0": 5,
		"--action_repeat=3 --action_repeat=often": 0, "--action_repeat=-2": 0,
	} {
		if got := (command{settings: strings.Fields(arguments)}).findActionRepeat(); got != want {
			t.Errorf("%q: got %d; want %d", arguments, got, want)
		}
	}
}
