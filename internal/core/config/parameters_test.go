package config

import (
	"reflect"
	"strings"
	"testing"
)

func withParameters(all ...Settings) (Config, Problems) {
	c := Defaults(DefaultAlgo)
	var problems Problems
	for _, settings := range all {
		problems = append(problems, c.Apply(Flatten(settings))...)
	}
	return c, append(problems, c.Check()...)
}

func TestEveryWayOfGivingAParameterMeansTheSame(t *testing.T) {
	file, err := Parse("a file", []byte("[parameters]\nx = { lessons = [1, 2.0, { uniform = [0, 5] }], advance_at = 1 }"))
	if err != nil {
		t.Fatal(err)
	}
	want, _ := withParameters(file)
	stored, _ := Parse("a run", want.TOML())
	lessons := []any{uint8(1), 2.0, Settings{"uniform": [2]int{0, 5}}}
	for i, all := range [][]Settings{
		{stored},
		{{"parameters.x": Text("{'lessons': [1, 2.0, {'uniform': (0, 5)}], 'advance_at': 1}")}},
		{{"parameters.x.lessons": Text("1,2.0,{uniform=[0,5]}"), "parameters.x.advance_at": Text("1")}},
		{{"parameters": map[string]any{"x": map[string]any{"lessons": lessons, "advance_at": 1}}}},
		{{"parameters.x": Text("{choice=[1]}"), "parameters.y": 3}, file, {"parameters.y": Text("none")}},
		{file, {"parameters.x.group": "red"}, {"parameters.x.group": Text("none")}},
	} {
		got, problems := withParameters(all...)
		if problems != nil || len(got.Plan()) != 1 || !reflect.DeepEqual(got.Plan(), want.Plan()) {
			t.Errorf("way %d gives %+v and %v; want %+v", i, got.Plan(), problems, want.Plan())
		}
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	for typed, want := range map[string]string{
		"x=[0,5]":                            "{uniform=[0,5]}",
		"x={uniform=[0,5}":                   "not a valid table",
		"x=nan":                              "must be a number",
		"x={}":                               "needs one of uniform",
		"x.advance=1":                        "the nearest is parameters.x.advance_at",
		"x={normal=[0,1]}":                   "the nearest is gaussian",
		"x={uniform=[5,0]}":                  "low end first",
		"x={uniform=[1,2,3]}":                "two numbers",
		"x={log_uniform=[0,1]}":              "above 0",
		"x={integers=[0,1.5]}":               "whole numbers",
		"x={gaussian=[0,-1]}":                "deviation must be at least 0",
		"x={choice=[1,2],weights=[1]}":       "must be 2 numbers",
		"x={uniform=[0,1],choice=[1]}":       "both uniform and choice",
		"x={uniform=[0,1],within=[0,1]}":     "within does not go with uniform",
		"x={uniform=[0,1],advance_at=1}":     "belongs beside lessons or widen_from",
		"x={lessons=[1,2]}":                  "needs advance_at",
		"x={lessons=[1,[2]],advance_at=1}":   "in lesson 2",
		"x={lessons=[1,2],advance_at=[1,2]}": "or 1: one for each but the last",
		"x={lessons=[1,2],measure=reward}":   "return or progress",
		"x={lessons=[1,2,3],measure=progress,advance_at=0.5}":      "rising shares",
		"x={lessons=[1,2],advance_at=1,min_episodes=-1}":           "min_episodes must be a whole number",
		"x={uniform=[0,1],widen_from=2,advance_at=1}":              "must lie within uniform",
		"x={choice=[0,1],widen_from=0,advance_at=1}":               "needs one range",
		"x={uniform=[0,1],widen_from=0,advance_at=1,retreat_at=2}": "not above advance_at",
		"=1": "needs a name",
	} {
		key, value, _ := strings.Cut(typed, "=")
		if _, problems := withParameters(Settings{"parameters." + key: Text(value)}); len(problems) != 1 ||
			!strings.Contains(problems[0], want) {
			t.Errorf("%s gives %q; want %q", typed, problems, want)
		}
	}
}

func TestAParameterWithPrivateTextIsNotShared(t *testing.T) {
	c, _ := withParameters(Settings{
		"parameters.level": Text("{choice=['/home/ada/cave.tmx']}"), "parameters.key": Text("{choice=[red,3]}"),
		"parameters.pin": 1234, "parameters.mode": "hard",
	})
	p := c.Public()
	if !reflect.DeepEqual(p.Withheld, []string{"parameters.key", "parameters.level"}) || len(p.Config.Parameters) != 2 {
		t.Errorf("it withholds %v, and keeps %v", p.Withheld, p.Config.Parameters)
	}
	if got := p.Scrub("level=/home/ada/cave.tmx"); got != "level=<parameters.level>" {
		t.Errorf("a message becomes %s", got)
	}
}
