package env

import "errors"

// JoinTeam is [Frame.Join] for a member of a team. A team may hold agents of any groups.
//
// A member plays for the whole match, which is the episode. If it ends and is born again under the same name,
// its last action is also valued by what its next life can expect. So give each member a name of its own.
func (f *Frame) JoinTeam(name, group, team string) int {
	slot := f.Join(name, group)
	f.slots[slot].Team = team
	return slot
}

// RewardTeam pays the whole reward to each member of a team that has acted, living or not. One that has
// left in this episode, and has not been born again, is credited for its last action.
func (f *Frame) RewardTeam(team string, reward float64) {
	if team == "" {
		panic(errors.New("env: RewardTeam: the team has no name"))
	}
	if reward != 0 {
		f.shared = append(f.shared, Payment{team, reward})
	}
}

// Win says that a team has won the match, and that every other has lost. The episode's last Win or Tie counts.
// In a world that calls neither, the side with the greater returns wins. It pays nothing, and ends nothing.
func (f *Frame) Win(team string) {
	if team == "" {
		panic(errors.New("env: Win: the team has no name; for a draw, call Tie"))
	}
	f.verdict = Verdict{Given: true, Winner: team}
}

// Tie says that the match is a draw.
func (f *Frame) Tie() { f.verdict = Verdict{Given: true} }

// Payment is a reward for the agent, or the team, of a name.
type Payment struct {
	To     string
	Reward float64
}

// Verdict is what a world has said of a match. If it is Given and has no Winner, the match is a draw.
type Verdict struct {
	Given  bool
	Winner string
}

// TeamRewards lists what the last call paid to teams.
func (d *Driver) TeamRewards() []Payment { return d.frame.shared }

// Verdict is what the last call said of the match.
func (d *Driver) Verdict() Verdict { return d.frame.verdict }
