package display

import (
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/report"
)

func TestASummaryHasTheEvaluationsAndTheWorldsNumbers(t *testing.T) {
	r := report.Result{
		Status: report.Finished, World: map[string]float64{"speed": 41.25, "\x1b[2J": 1},
		Evaluations: &report.Evaluations{Steps: 9000, MeanReturn: 480, BestSteps: 6000, BestReturn: 500},
	}
	var trained, evaluated strings.Builder
	Trained(&trained, r, nil)
	Evaluated(&evaluated, r)
	const numbers = `: \u001b[2J 1, speed 41.25.`
	if !strings.Contains(trained.String(), "Evaluated 480 at step 9,000. The best was 500, at step 6,000.") || !strings.Contains(trained.String(), "at the end"+numbers) {
		t.Errorf("training ends with:\n%s", &trained)
	}
	if !strings.Contains(evaluated.String(), "on average"+numbers) {
		t.Errorf("an evaluation ends with:\n%s", &evaluated)
	}
}
