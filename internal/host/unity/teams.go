package unity

import (
	"fmt"
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// An agent group is a team. The game gives each member a copy of the group's reward, summed since that member's own
// last message, and members may decide at different times. The team is to be paid once, with those who have left it.
// So the new part of a member's copy is what the team has not been paid since that member's last message.

// teams is a game's agent groups that have members.
type teams struct {
	byID map[int]*team
	// These are in the latest message.
	heard      []*agent
	heardTeams []*team
}

type team struct {
	id   int
	name string
	paid float64
	// members counts its lives, and witnesses those among them that are witnesses.
	members, witnesses int
	latest             teamNews
}

// teamNews is what one message says of a team.
type teamNews struct {
	heard bool
	// reward is the new part of the copy of the witness that is believed, if there is one.
	reward  float64
	witness *agent
	// paidInFull means that nothing can be owed to the team.
	paidInFull bool
	// before is how many members it had before the message. Of those, so many ended, with so much reward of their own.
	before, ended int
	ownRewards    float64
}

// member is an agent's part in its team.
type member struct {
	groupID int
	team    *team // nil in group 0
	// paidBefore is what the team had been paid as of the agent's last message. It is a witness if that was all that
	// the team was owed, which is not known of one that joined between payments.
	paidBefore float64
	isWitness  bool
	// copied is its copy in the latest message, if it has reported one.
	copied   float64
	reported bool
}

// join makes a new life a member of a group, and gives the team's name, which is empty for group 0.
func (ts *teams) join(a *agent, groupID int) string {
	if a.groupID = groupID; groupID == 0 {
		return ""
	}
	if ts.byID[groupID] == nil {
		ts.byID[groupID] = &team{id: groupID, name: fmt.Sprint("group ", groupID)}
	}
	a.team = ts.byID[groupID]
	ts.hear(a)
	a.team.members++
	return a.team.name
}

// report takes a member's copy of the group's reward.
func (ts *teams) report(a *agent, copied float32) {
	if !a.reported {
		ts.hear(a)
	}
	a.copied, a.reported = a.copied+float64(copied), true
}

func (ts *teams) hear(a *agent) {
	ts.heard = append(ts.heard, a)
	if t := a.team; !t.latest.heard {
		t.latest = teamNews{heard: true, before: t.members, paidInFull: t.witnesses == 0}
		ts.heardTeams = append(ts.heardTeams, t)
	}
}

// settle pays each team what is new in the latest message.
func (ts *teams) settle(f *env.Frame) {
	for _, a := range ts.heard {
		if a.reported && (a.isWitness || a.team.witnesses == 0) {
			a.team.consider(a)
		}
	}
	for _, t := range ts.heardTeams {
		f.RewardTeam(t.name, t.latest.reward)
		t.paid += t.latest.reward
		t.latest.heard = false
	}
	for _, a := range ts.heard {
		a.paidBefore, a.copied, a.reported = a.team.paid, 0, false
		if !a.isWitness && a.team.latest.paidInFull {
			a.isWitness = true
			a.team.witnesses++
		}
	}
	ts.heard, ts.heardTeams = ts.heard[:0], ts.heardTeams[:0]
}

// consider believes the witness that knows most. One that has ended may have done so before the tick's last reward.
func (t *team) consider(a *agent) {
	news, reward := &t.latest, a.copied-(t.paid-a.paidBefore)
	knowsMore := news.witness == nil || news.witness.ended && !a.ended ||
		news.witness.ended == a.ended && math.Abs(reward) > math.Abs(news.reward)
	if knowsMore {
		news.witness, news.reward, news.paidInFull = a, reward, true
	}
}

// leave is for a life that has ended.
func (ts *teams) leave(a *agent) {
	t := a.team
	if t == nil {
		return
	}
	if a.isWitness {
		t.witnesses--
	}
	if t.members--; t.members == 0 {
		delete(ts.byID, t.id)
	}
}
