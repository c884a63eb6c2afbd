package cluster_test

import (
	"os"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

var players = []*unitygame.Behaviour{{Key: "Player?team=0", Continuous: 1}, {Key: "Player?team=1", Continuous: 1}}

// courts is a Unity game of four matches at once, between groups of two. The higher action wins.
type courts struct{ playing bool }

func (g *courts) Reset(*unitygame.Scene) { g.playing = false }

func (g *courts) Tick(s *unitygame.Scene) {
	for id := range 16 {
		a := unitygame.Agent{Behaviour: players[id/2%2], ID: id, Group: 1 + id/2, Sensors: unitygame.Vector(s.Float32())}
		if g.playing {
			ended := a
			ended.Done, ended.GroupReward = true, s.Actions[id&^1][0]-s.Actions[id&^1^2][0]
			s.Send(ended)
		}
		s.Send(a)
	}
	g.playing = true
	s.Record(unitygame.Statistic{Name: "Net", Value: s.Parameters["net"], Kind: 1})
}

func TestAUnityBuildPlaysItselfOnWorkers(t *testing.T) {
	t.Parallel()
	build, err := os.Executable() // TestMain makes it the game
	if err != nil {
		t.Fatal(err)
	}
	n := begin(t, nodes(2), "unity:"+build, surefoot.Settings{
		"worlds": 2, "steps": 1000, "opponent": "self", "self_play.latest": 0, "self_play.random": 0, "parameters.net": 3,
	}).ended(results.Finished)
	if n.SelfPlay.Matches == 0 || n.World["Net"] != 3 {
		t.Errorf("self-play is %+v, and the statistics are %v", n.SelfPlay, n.World)
	}
}
