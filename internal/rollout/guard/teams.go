package guard

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// LateReward explains a reward that is not usable, for an agent that has ended.
func LateReward(at finding.Place, reward float64) *finding.Finding {
	return Scene{Place: at, source: "It came from the environment's step, after this agent had ended."}.Reward(reward)
}

// TeamReward explains a team's reward that is not usable.
func TeamReward(at finding.Place, team string, reward float64) *finding.Finding {
	return Scene{Place: at, source: "The environment paid it to the whole of team " + team + "."}.Reward(reward)
}

// State explains why value i of a world's state is not usable.
func State(at finding.Place, s *schema.Schema, state []float32, i int) *finding.Finding {
	scene := Scene{Place: at, Schema: s, source: "It is in the world's state, which only the critic sees."}
	return scene.Observation(state, i).With("To train without the state: --set critic.state=false")
}

// Privileged explains why value i of the fields that are for the critic alone is not usable.
func Privileged(at finding.Place, s *schema.Schema, values []float32, i int) *finding.Finding {
	return Scene{Place: at, Schema: s, source: "That field is for the critic alone."}.Observation(values, i)
}

// TooLate explains a reward for a name that is not remembered. A life is, for so many steps and later endings.
func TooLate(at finding.Place, reward float64, steps, endings int64) *finding.Finding {
	return finding.New(finding.Warning, "reward.late",
		fmt.Sprintf("a reward of %s was left out, since no life of that name is remembered", schema.Number(reward)),
		fmt.Sprintf("An agent that has acted can be paid for %s steps after its end, and until %s more have ended.",
			humanize.Comma(steps), humanize.Comma(endings)),
		"Check the name. Or keep the agent waiting, and end it once its reward is known.").At(at)
}

// NoSuchTeam explains a reward for a team that has no member.
func NoSuchTeam(at finding.Place, team string) *finding.Finding {
	return finding.New(finding.Warning, "reward.key",
		fmt.Sprintf("a reward for team %q was left out, since nobody is in that team", team),
		"Check the name. If a team may be empty, list it among the world's teams.").At(at)
}

// EmptyTeam explains patterns that have matched nobody.
func EmptyTeam(team string) *finding.Finding {
	return finding.New(finding.Warning, "team.unused", "the patterns of teams."+team+" have given it no member",
		"A pattern must match the whole id; * stands for any text. An agent keeps any team that the environment gives it.",
	).In(team)
}

// NoTeams explains a team_spirit that has changed nothing.
func NoTeams() *finding.Finding {
	return finding.New(finding.Warning, "team.unused", "team_spirit is set, but no agent has been in a team",
		"To make one team of all the agents: --set "+shell.Quote("teams.all=*"))
}
