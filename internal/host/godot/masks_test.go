package godot_test

import (
	"strings"
	"testing"
)

const choiceSpaces = `"observation_space":{"obs":{"size":[2],"space":"box"}},` +
	`"action_space":{"move":{"size":3,"action_type":"discrete"}}`

func masked(mask string) string { return `{"obs":[0.5,1],"action_mask":` + mask + "}" }

func TestAMaskIsObeyedAndABadOneCostsALife(t *testing.T) {
	for mask, want := range map[string][]string{
		"[true,true]":         {"mask.shape", "action_mask has 2 entries, and the actions have 3 options"},
		"[0,1,2]":             {"mask.shape", "action_mask holds 2"},
		`"all"`:               {"mask.shape", "not a number"},
		"[false,false,false]": {"mask.empty", "agent 1"},
	} {
		t.Run(mask, func(t *testing.T) {
			t.Parallel()
			s := listen(t, nil)
			g, good := s.dial(), masked("[false,0,true]")
			g.receive()
			g.answer(info(2, choiceSpaces))
			g.answer(`{"type":"reset","obs":` + list(good, 2) + "}")
			g.answer(step("["+good+","+masked(mask)+"]", "[1,1]", "[true,false]"))
			for asked := g.receive(); strings.Contains(asked, `"action"`); asked = g.receive() {
				if !strings.Contains(asked, `[{"move":2},`) {
					t.Fatalf("a forbidden action was sent: %s", asked)
				}
				g.send(framed(step(list(good, 2), "[1,1]", "[true,true]")))
			}
			mentions(t, s.finishes(want[0]).Findings[0].Message, want[1])
		})
	}
}
