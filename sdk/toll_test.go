package sdk_test

import (
	"testing"

	"github.com/surefoot-rl/surefoot"
)

func TestAGameReadsItsParameters(t *testing.T) {
	t.Parallel()
	toll := `exec:"` + compileC(t, "toll") + `"`
	r := train(t, toll, surefoot.Settings{
		"steps": 600, "ppo.batch": 200, "parameters.road": "north", "parameters.raod": 1,
		"parameters.pay": map[string]any{"lessons": []any{1, 2.5}, "advance_at": 2},
	})
	wantFindings(t, r, "parameter.unread")
	mentions(t, r.Findings[0].Message, "parameters.raod", "asked for pay, road")
	if *r.MeanReturn != 5 {
		t.Errorf("the last lesson paid %v", *r.MeanReturn)
	}
	if r = train(t, toll, surefoot.Settings{"steps": 200}); *r.MeanReturn != -1 {
		t.Errorf("with no parameters, it paid %v", *r.MeanReturn)
	}
}
