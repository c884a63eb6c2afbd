package tests

import (
	"strings"
	"testing"
)

var everyType = []string{
	"parameters.whole={integers=[1,9]}", "parameters.real=1.0", `parameters.text='é"'`, "parameters.flag=true",
	"parameters.pay.lessons=[1,2,5]", "parameters.pay.advance_at=[1,2]", "parameters.pay.min_episodes=10",
	"steps=800", "agent_ids=2",
}

func TestPythonWorldsGetParameters(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"one agent": "One", "a plain class": "Plain", "parallel": "Parallel", "vector": "vector env.mode=Disabled",
		"pickled": "One env.copier=deep parameters.spare=1", "unpacked": "One env.copier=flat parameters.spare=1",
	}, func(t *testing.T, line string) {
		words := strings.Fields(line)
		if r := train(t, "parameterized.py:"+words[0], append(words[1:], everyType...)...).finished(); r.MeanReturn != 5 {
			t.Errorf("the last lesson paid %v", r.MeanReturn)
		}
	})
}

func TestPythonParametersAreAlikeOnAnyWorkers(t *testing.T) {
	t.Parallel()
	random := append([]string{"parameters.pya=1"}, everyType...)
	random = append(random, "parameters.pay.lessons=[1,2,{uniform=[0,9]}]")
	one := train(t, "parameterized.py:One", random...).finished("parameter.unread")
	mentions(t, one.Findings[0].Message, "parameters.pya", "The nearest is parameters.pay")
	two := train(t, "parameterized.py:One", append(random, "workers=2")...).finished("parameter.unread")
	if one.weights() != two.weights() {
		t.Error("the weights differ")
	}
}

func TestPythonWorldsThatCannotTakeParametersAreRefused(t *testing.T) {
	t.Parallel()
	mentions(t, train(t, "parameterized.py:Old", "parameters.pay=1").ended(2).Error, "options=None", "env.pay")
	mentions(t, train(t, "parameterized.py:vector", "env.mode=NextStep", "parameters.pay=1").ended(2).Error, "DISABLED")
}
