package game

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/host"
)

// teamName reads a name without allocating it again.
func (t *translator) teamName(raw []byte) string {
	if i := slices.IndexFunc(t.game.Teams, func(team string) bool { return team == string(raw) }); i >= 0 {
		return t.game.Teams[i]
	}
	return t.teams.Of(raw)
}

func (t *translator) joinTeam(r []byte) error {
	team, rest, err := cutText(r[4:], "its team's name")
	if err != nil {
		return err
	}
	return t.join(little.Uint32(r), t.teamName(team), rest)
}

func (t *translator) unknownTeam(agent, did, team string) {
	t.contractFault(agent, fmt.Sprintf("%s team %.60q, which the game has not declared", did, team),
		fmt.Sprintf("Its teams are %.200s.", strings.Join(t.game.Teams, ", ")))
}

// departed finds the agent whose number begins a record, if it has left and nobody has had the number since.
func (t *translator) departed(r []byte) *agent {
	if number := little.Uint32(r); number < uint32(len(t.agents)) && t.agents[number].joined && !t.agents[number].held {
		return &t.agents[number]
	}
	return nil
}

func (t *translator) reward(r []byte) {
	reward := readFloat64(r[4:])
	switch gone := t.departed(r); {
	case gone == nil:
		if a := t.findAgent("rewarded", r); a != nil {
			t.frame.Reward(a.slot, reward)
		}
	case !t.countPayment():
	case t.numbers[gone.slot] == little.Uint32(r):
		t.frame.Reward(gone.slot, reward)
	default: // its slot has gone to another, though its number has not
		t.frame.RewardByName(gone.name, reward)
	}
}

func (t *translator) rewardTeam(reward float64, team []byte) {
	if len(team) == 0 {
		t.contractFault("", "the game rewarded a team with no name")
	} else if t.countPayment() {
		t.frame.RewardTeam(t.teamName(team), reward)
	}
}

// countPayment reports whether the frame has room for one more of the rewards that it must keep apart.
func (t *translator) countPayment() bool {
	t.payments++
	if t.payments > maxPayments {
		t.contractFault("", fmt.Sprintf("the game gave more than %d rewards in one step to teams, by name, "+
			"or to agents that have left", maxPayments))
	}
	return t.payments <= maxPayments
}

func (t *translator) outcome(r []byte) {
	if gone := t.departed(r); gone != nil {
		t.contractFault(gone.name, "the game gave an outcome to an agent that had left",
			"Give it in the step in which the agent ends. For a team, call surefoot_win or surefoot_tie.")
	} else if a := t.findAgent("gave an outcome to", r); a != nil && host.Outcome(r[4]) <= host.Drew {
		t.world.SetOutcome(a.slot, host.Outcome(r[4]))
	}
}

// judge takes a verdict. A game's only team may lose to one that is built into it, and so is not declared.
func (t *translator) judge(result host.Outcome, raw []byte) {
	switch winner := t.teamName(raw); {
	case result == host.Drew:
		t.frame.Tie()
	case result != host.Won:
		t.contractFault("", fmt.Sprintf("the game gave verdict %d; it must be 1 (a team won) or 3 (a draw)", result))
	case winner == "":
		t.contractFault("", "the game gave the win to a team with no name", "For a draw, call surefoot_tie.")
	case len(t.game.Teams) > 1 && !slices.Contains(t.game.Teams, winner):
		t.unknownTeam("", "the match was won by", winner)
	default:
		t.frame.Win(winner)
	}
}
