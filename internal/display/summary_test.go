package display

import (
	"maps"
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

func TestASummarySaysWhatShipsAndWhatItNeeds(t *testing.T) {
	plain := report.Result{Status: report.Finished, Steps: 9000, Groups: map[string]report.Group{"red": {}, "blue": {}}}
	for _, c := range []struct {
		want   string
		change func(*report.Result)
	}{
		{"an earlier one, of step 6,000", func(r *report.Result) { r.Shipped = &report.Shipped{Steps: 6000} }},
		{"draws its actions", func(r *report.Result) { r.Shipped = &report.Shipped{Steps: 9000, Draws: true} }},
		{"action mask for red, so", func(r *report.Result) { r.Groups["red"] = report.Group{Masked: true} }},
		{"The world is gym:Taxi-v4", func(r *report.Result) { r.Environment = "gym:Taxi-v4" }},
	} {
		r := plain
		r.Groups = maps.Clone(plain.Groups)
		var before, after strings.Builder
		Trained(&before, r, nil)
		c.change(&r)
		Trained(&after, r, nil)
		if strings.Contains(before.String(), c.want) || !strings.Contains(after.String(), c.want) {
			t.Errorf("only the second should say %q:\n%s\n%s", c.want, &before, &after)
		}
	}
}

func TestASummarySaysWhatWasSavedAndCountsLivesAsLives(t *testing.T) {
	var out strings.Builder
	Trained(&out, report.Result{
		Status: report.Interrupted, Steps: 2500, SavedSteps: new(int64(2048)), Shipped: &report.Shipped{Steps: 2048, Draws: true},
		Groups: map[string]report.Group{"red": {Episodes: 30, MeanReturn: new(0.0), ManyLives: true}},
	}, nil)
	for words, wanted := range map[string]bool{
		"after 2,500 steps": true, "goes on from step 2,048": true, "after 30 lives": true, "an earlier one": false,
	} {
		if strings.Contains(out.String(), words) != wanted {
			t.Errorf("%q should be there: %v\n%s", words, wanted, &out)
		}
	}
}

func TestALineShowsWinsInPlaceOfAReturnThatCannotChange(t *testing.T) {
	var out strings.Builder
	view := NewView(&out, "game")
	p := report.Progress{Result: report.Result{Status: report.Running}, Total: 100}
	view.Update(p)
	p.Steps = 50
	p.Groups = map[string]report.Group{"all": {MeanReturn: new(0.0), AgainstRandom: &report.Games{WinRate: 0.83}}}
	view.Update(p)
	if !strings.HasSuffix(out.String(), "50 of 100 steps  wins 83% against random\n") {
		t.Errorf("got:\n%s", &out)
	}
}
