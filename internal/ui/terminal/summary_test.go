package terminal

import (
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/results"
)

func TestASummaryHasTheEvaluationsAndTheWorldsNumbers(t *testing.T) {
	r := results.Result{
		Status: results.Finished, World: map[string]float64{"speed": 41.25, "\x1b[2J": 1},
		Evaluations: &results.Evaluations{Steps: 9000, MeanReturn: 480, BestSteps: 6000, BestReturn: 500},
	}
	var trained, evaluated strings.Builder
	Trained(&trained, r, false, nil)
	Evaluated(&evaluated, r)
	const numbers = `: \u001b[2J 1, speed 41.25.`
	const evaluation = "The last evaluation scored 480 at step 9,000. The best was 500, at step 6,000."
	if !strings.Contains(trained.String(), evaluation) || !strings.Contains(trained.String(), "at the end"+numbers) {
		t.Errorf("training ends with:\n%s", &trained)
	}
	if !strings.Contains(evaluated.String(), "on average"+numbers) {
		t.Errorf("an evaluation ends with:\n%s", &evaluated)
	}
}

func TestASummarySaysWhatShipsAndWhatItNeeds(t *testing.T) {
	for _, c := range []struct {
		want   string
		change func(*results.Result)
	}{
		{"an earlier one, from step 6,000", func(r *results.Result) { r.Shipped = &results.Shipped{Steps: 6000} }},
		{"samples its actions", func(r *results.Result) { r.Shipped = &results.Shipped{Steps: 9000, Draws: true} }},
		{"action mask for red, so", func(r *results.Result) { r.Groups["red"] = results.Group{Masked: true} }},
		{"The world is gym:Taxi-v4", func(r *results.Result) { r.Environment = "gym:Taxi-v4" }},
	} {
		r := results.Result{Status: results.Finished, Steps: 9000}
		r.Groups = map[string]results.Group{"red": {}, "blue": {}}
		var before, after strings.Builder
		Trained(&before, r, false, nil)
		c.change(&r)
		Trained(&after, r, false, nil)
		if strings.Contains(before.String(), c.want) || !strings.Contains(after.String(), c.want) {
			t.Errorf("only the second should say %q:\n%s\n%s", c.want, &before, &after)
		}
	}
}

func TestASummarySaysWhatWasSavedAndCountsLivesAsLives(t *testing.T) {
	var out strings.Builder
	Trained(&out, results.Result{
		Status: results.Interrupted, Steps: 2500, SavedSteps: new(int64(2048)),
		Shipped: &results.Shipped{Steps: 2048, Draws: true},
		Groups:  map[string]results.Group{"red": {Episodes: 30, MeanReturn: new(0.0), ManyLives: true}},
	}, false, nil)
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
	p := results.Progress{Result: results.Result{Status: results.Running}, Total: 100}
	view.Update(p)
	p.Steps = 50
	p.Groups = map[string]results.Group{"all": {MeanReturn: new(0.0), AgainstRandom: &results.Games{WinRate: 0.83}}}
	view.Update(p)
	if !strings.HasSuffix(out.String(), "50 of 100 steps  wins 83% against random\n") {
		t.Errorf("got:\n%s", &out)
	}
}

func TestOnlyAPythonWorldIsToldHowToDropItsMask(t *testing.T) {
	for _, isPython := range []bool{false, true} {
		var out strings.Builder
		Trained(&out, results.Result{Groups: map[string]results.Group{"all": {Masked: true}}}, isPython, nil)
		if text := out.String(); strings.Contains(text, "python.mask") != isPython || !strings.Contains(text, "that mask") {
			t.Errorf("with a Python world %v, it says:\n%s", isPython, text)
		}
	}
}
