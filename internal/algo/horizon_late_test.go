package algo

import (
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
)

func TestTheHorizonAllowsForLateRewardsAndRespawns(t *testing.T) {
	var h Horizon
	late := &trajectory.Segment{
		Reward: []float32{0.05}, Ending: env.Terminated, Epilogue: trajectory.Epilogue{Waited: 299, Forgone: 0.95},
	}
	reborn := &trajectory.Segment{Reward: []float32{0}, Ending: env.Truncated, Epilogue: trajectory.Epilogue{Reborn: true}}
	h.Observe([]*trajectory.Segment{reborn})
	if h.Steps() != usualHorizon {
		t.Errorf("a respawn is taken for a time limit, and gives a horizon of %v", h.Steps())
	}
	for range minPrizes {
		h.Observe([]*trajectory.Segment{late})
	}
	if h.Steps() != delayTimes*300 || h.Prize != 1 {
		t.Errorf("the horizon is %v, for a prize of %v", h.Steps(), h.Prize)
	}
}
