//go:build !race

package board_test

import "github.com/surefoot-rl/surefoot"

func chartsParameters(p page) {
	p.train("taught", "cartpole", surefoot.Settings{
		"steps":              4000,
		"parameters.force":   map[string]any{"lessons": []int{20, 10}, "measure": "progress"},
		"parameters.gravity": map[string]any{"uniform": []int{5, 15}},
	})
	p.open("view=curves")
	p.shows("#view", "Parameters")
	for _, title := range []string{"force: lesson", "force: value", "gravity: low end", "gravity: high end"} {
		p.shows("#view", title)
	}
}
