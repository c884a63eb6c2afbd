package unity

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

type info = unitygame.Agent

var (
	blue   = &unitygame.Behaviour{Key: "Striker?team=0", Continuous: 1, Branches: []int{2, 3}}
	purple = &unitygame.Behaviour{Key: "Striker?team=1", Continuous: 1, Branches: []int{2, 3}}
)

func TestLivesBeginAndEndAsTheGameSays(t *testing.T) {
	b := newBench(t)
	b.send(t, info{Behaviour: ball, ID: 1}, info{Behaviour: ball, ID: 2}, info{Behaviour: ball, ID: 3})
	got := b.send(t,
		info{Behaviour: ball, ID: 1, Reward: 2, Done: true, Interrupted: true, Sensors: unitygame.Vector(7)},
		info{Behaviour: ball, ID: 2, Reward: 3, Done: true},
		info{Behaviour: ball, ID: 9, Done: true},  // it never decided
		info{Behaviour: ball, ID: 1, Reward: 100}) // no action led to this reward
	reborn, left := got["Ball_team0_1"], got["Ball_team0_2"]
	if len(got) != 2 || reborn.Ending != env.Truncated || reborn.Reward != 2 || reborn.Final[0] != 7 ||
		!reborn.Asked || reborn.Obs[0] != 1 || left.Ending != env.Terminated || left.Reward != 3 || left.Asked {
		t.Errorf("%d agents were touched: %+v and %+v", len(got), reborn, left)
	}
	got = b.send(t, info{Behaviour: ball, ID: 3, Reward: 4}, info{Behaviour: ball, ID: 2, Reward: 100})
	if waited, back := got["Ball_team0_3"], got["Ball_team0_2"]; waited.Reward != 4 || back.Reward+back.Early != 0 {
		t.Errorf("got %+v and %+v", waited, back)
	}
}

func TestEachRequestGetsItsOwnActionInOrder(t *testing.T) {
	b := newBench(t)
	b.send(t, info{Behaviour: blue, ID: 1}, info{Behaviour: ball, ID: 5})
	got := b.send(t,
		info{Behaviour: blue, ID: 1, Done: true}, info{Behaviour: blue, ID: 3},
		info{Behaviour: blue, ID: 4}, info{Behaviour: blue, ID: 4, Done: true}, // it still needs an action
		info{Behaviour: blue, ID: 1, Forbidden: []bool{true, false, false, false, true}},
		info{Behaviour: purple, ID: 2}, info{Behaviour: ball, ID: 5, Done: true})
	if legal := got["Striker_team0_1"].Legal; !slices.Equal(legal, []bool{false, true, true, true, false}) {
		t.Errorf("the mask allows %v", legal)
	}
	copy(got["Striker_team0_1"].Action, []float32{0.5, 1, 1})
	copy(got["Striker_team0_3"].Action, []float32{-1, 0, 2})
	copy(got["Striker_team1_2"].Action, []float32{0.25, 1, 0})
	want := map[string][][]float32{blue.Key: {{-1, 0, 2}, {0, 0, 0}, {0.5, 1, 1}}, purple.Key: {{0.25, 1, 0}}}
	if diff := cmp.Diff(want, unitygame.ReadReply(b.writeActions(b.world.Driver.Begin(false))).Actions); diff != "" {
		t.Error(diff)
	}
	if groups := b.world.Driver.Groups(); len(groups) != 2 {
		t.Errorf("the teams of one name are not one group: %+v", groups)
	}
}

func TestTwoTeamsMayNameTheirSensorsDifferently(t *testing.T) {
	rays := func(names ...string) (sensors []unitygame.Sensor) {
		for _, name := range names {
			sensors = append(sensors, unitygame.Sensor{Name: name, Shape: []int{1}, Values: []float32{1}})
		}
		return sensors
	}
	b := newBench(t)
	b.send(t, info{Behaviour: purple, ID: 1, Sensors: rays("PurpleBack", "PurpleFront")},
		info{Behaviour: blue, ID: 2, Sensors: rays("BlueBack", "BlueFront")})
	if groups := b.describe().Groups; len(groups) != 1 || len(b.world.Spoiled) > 0 {
		t.Errorf("the groups are %+v, and the faults %v", groups, b.world.Spoiled)
	}
	moved := []info{{Behaviour: blue, Sensors: rays("A", "B")}, {Behaviour: purple, ID: 1, Sensors: rays("B", "C")}}
	fails(t, newBench(t).read(new(unitygame.Encoder).Step(moved)), "B has moved")
}

func TestBadDataSpoilsOnlyItsAgent(t *testing.T) {
	b := newBench(t)
	b.send(t, info{Behaviour: blue, ID: 1}, info{Behaviour: blue, ID: 2}, info{Behaviour: blue, ID: 3})
	got := b.send(t, info{Behaviour: blue, ID: 1, Sensors: unitygame.Vector(1, 2)},
		info{Behaviour: blue, ID: 2, Forbidden: []bool{true}}, info{Behaviour: blue, ID: 3})
	if len(b.world.Spoiled) != 2 {
		t.Fatalf("the faults are %v", b.world.Spoiled)
	}
	fails(t, b.world.Spoiled[got["Striker_team0_1"].Slot][0], "obs.shape", "Striker_team0_1", "VectorSensor", "[2]", "[1]")
	fails(t, b.world.Spoiled[got["Striker_team0_2"].Slot][0], "mask.shape", "5 entries")
}

func TestWhatCannotBeTrainedIsNamed(t *testing.T) {
	one, two := unitygame.Vector(1), unitygame.Vector(1, 2)
	huge := []unitygame.Sensor{{Name: "Eye", Shape: []int{1, 4000, 4000}, PNG: []byte{0}}}
	var crowd, reborn []info
	for id := range 100 {
		crowd = append(crowd, info{Behaviour: ball, ID: id, Sensors: huge})
		reborn = append(reborn, info{Behaviour: ball, Sensors: huge}, info{Behaviour: ball, Sensors: huge, Done: true})
	}
	dials := &unitygame.Behaviour{Key: "Dials", Continuous: 1<<16 + 1}
	menus := &unitygame.Behaviour{Key: "Menus", Branches: []int{1 << 16, 1}}
	for phrase, agents := range map[string][]info{
		"no sensor":                 {{Behaviour: ball}},
		"no actions":                {{Behaviour: &unitygame.Behaviour{Key: "Idle"}, Sensors: one}},
		"give them different names": {{Behaviour: blue, Sensors: one}, {Behaviour: purple, ID: 1, Sensors: two}},
		"two decisions":             {{Behaviour: ball, Sensors: one}, {Behaviour: ball, Sensors: one}},
		"asks for 100 decisions":    crowd,
		"asks for 70 decisions":     reborn[:140],
		"65536 continuous actions":  {{Behaviour: dials, Sensors: one}},
		"65536 options":             {{Behaviour: menus, Sensors: one}},
		"\"Two\uFFFDlines\", head":  {{Behaviour: &unitygame.Behaviour{Key: "Two\nlines", Continuous: -1}, Sensors: one}},
	} {
		fails(t, newBench(t).read(new(unitygame.Encoder).Step(agents)), phrase)
	}
	gathering := newBench(t)
	gathering.values = maxValues // as if of agents that asked in earlier messages
	fails(t, gathering.read(gathering.encoder.Step([]info{{Behaviour: ball, Sensors: one}})), "the limits are")
	var elsewhere unitygame.Encoder
	elsewhere.Step([]info{{Behaviour: ball, Sensors: one}})
	if err := newBench(t).read(elsewhere.Step([]info{{Behaviour: ball, Sensors: one}})); !launcher.IsMalformed(err) {
		t.Errorf("an agent with no brain gives %v", err)
	}
}

func (b *bench) paid(team string) (total float64) {
	for _, p := range b.world.Driver.TeamRewards() {
		if p.To == team {
			total += p.Reward
		}
	}
	return total
}

// Members join, decide and leave at any time. Each gets a copy of what the group is paid while it is in it.
func TestAGroupIsPaidOnceWheneverItsMembersDecide(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		b := newBench(t)
		copies := map[int]float32{0: 0} // of each member, since its last message
		b.send(t, info{Behaviour: ball, Group: 1})
		var owed, paid float64
		for tick, ticks := 1, rapid.IntRange(1, 30).Draw(r, "ticks"); tick <= ticks; tick++ {
			reward := float32(rapid.IntRange(-2, 2).Draw(r, "reward"))
			owed += float64(reward)
			var agents []info
			for id := range tick {
				if _, member := copies[id]; !member {
					continue
				}
				copies[id] += reward
				does := rapid.SampledFrom([]string{"waits", "waits", "asks", "leaves"}).Draw(r, "does")
				if does == "waits" && tick < ticks {
					continue
				}
				a := info{Behaviour: ball, ID: id, Group: 1, GroupReward: copies[id], Done: does == "leaves" && id > 0}
				if agents, copies[id] = append(agents, a), 0; a.Done {
					delete(copies, id)
				}
			}
			if rapid.Bool().Draw(r, "joins") {
				agents, copies[tick] = append(agents, info{Behaviour: ball, ID: tick, Group: 1}), 0
			}
			b.send(t, agents...)
			paid += b.paid("group 1")
		}
		if math.Abs(paid-owed) > 1e-9 {
			r.Errorf("the team was paid %v of %v", paid, owed)
		}
	})
}

func TestAMemberThatLeavesBeforeTheRewardDoesNotHideIt(t *testing.T) {
	b := newBench(t)
	b.send(t, info{Behaviour: ball, ID: 1, Group: 4}, info{Behaviour: ball, ID: 2, Group: 4})
	got := b.send(t, info{Behaviour: ball, ID: 1, Done: true},
		info{Behaviour: ball, ID: 2, Group: 4, GroupReward: 1, Done: true})
	if a := got["Ball_team0_2"]; b.paid("group 4") != 1 || a.Reward != 0 || a.Team != "group 4" {
		t.Errorf("the team was paid %v, and its member is %+v", b.paid("group 4"), a)
	}
}

func TestAnAgentThatChangesItsGroupBeginsANewLife(t *testing.T) {
	b := newBench(t)
	b.send(t, info{Behaviour: ball, ID: 1})
	b.send(t, info{Behaviour: ball, ID: 1, Group: 2, Reward: 1})
	lives, _ := b.world.Driver.Finish()
	if len(lives) != 2 || lives[0].Ending != env.Truncated || lives[0].Reward != 1 || lives[1].Team != "group 2" {
		t.Errorf("there are %d lives, of which the first is %+v", len(lives), lives[0])
	}
}

func TestEachArenaHasItsOwnOutcome(t *testing.T) {
	b := newBench(t)
	// Arena n has the agents 4n to 4n+3, in the groups 2n+1 and 2n+2.
	player := func(id int, groupReward float32, done, interrupted bool) info {
		return info{
			Behaviour: []*unitygame.Behaviour{blue, purple}[id/2%2], ID: id, Group: 1 + id/2,
			GroupReward: groupReward, Done: done, Interrupted: interrupted,
		}
	}
	var all []info
	for id := range 16 {
		all = append(all, player(id, 0, false, false))
	}
	for name, a := range b.send(t, all...) {
		if side := b.world.Arenas.Sides[a.Slot]; name[len("Striker_team")] != byte('0'+side) {
			t.Errorf("%s is on side %d", name, side)
		}
	}
	for _, c := range []struct {
		agents []info
		want   []host.Outcome
	}{
		{[]info{player(0, 0, true, false)}, []host.Outcome{}}, // its mate plays on
		{
			[]info{player(1, 0, true, false), player(2, 1, true, false), player(3, 1, true, false)},
			[]host.Outcome{host.Lost},
		},
		{
			[]info{
				player(4, 1, true, false), player(5, 1, true, false), player(6, -1, true, false), player(7, -1, true, false),
				player(8, 5, true, true), player(9, 5, true, true), player(10, 0, true, true), player(11, 0, true, true),
			},
			[]host.Outcome{host.Drew, host.Won},
		},
	} {
		if b.send(t, c.agents...); !slices.Equal(b.world.Arenas.Outcomes, c.want) {
			t.Errorf("the outcomes are %v; want %v", b.world.Arenas.Outcomes, c.want)
		}
	}
}

func TestASteadyStepAllocatesNothing(t *testing.T) {
	b := newBench(t)
	agents := []info{
		{Behaviour: blue, ID: 1, Group: 1, GroupReward: 1, Forbidden: make([]bool, 5)}, {Behaviour: purple, ID: 2},
	}
	b.send(t, agents...)
	raw := b.encoder.Step(agents, unitygame.Statistic{Name: "Speed"}, unitygame.Statistic{Name: "Goals", Kind: 2})
	allocations := testing.AllocsPerRun(20, func() {
		b.writeActions(b.world.Driver.Begin(false))
		if err := b.read(raw); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 0 {
		t.Errorf("a step allocates %v times", allocations)
	}
}

// Whatever a game sends, the frame's contract is kept, or it would panic.
func FuzzMessages(f *testing.F) {
	buffer := unitygame.Sensor{Name: "Near", Shape: []int{2, 1}, Properties: []int{4, 1}, Values: []float32{0, 1}}
	agents := []info{
		{Behaviour: blue, ID: 1, Group: 1, Sensors: []unitygame.Sensor{buffer}, Forbidden: make([]bool, 5)},
		{Behaviour: purple, ID: 2, Sensors: []unitygame.Sensor{buffer}}, {Behaviour: ball, Sensors: unitygame.Vector(1)},
	}
	var encoder unitygame.Encoder
	first := encoder.Step(agents, unitygame.Statistic{Name: "Goals", Kind: 2})
	ended := slices.Concat(agents, agents)
	ended[0].Done, ended[1].Done, ended[1].Interrupted, ended[2].Done = true, true, true, true
	f.Add(first, encoder.Step(ended), encoder.Step(agents))
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		b := newBench(t)
		for _, raw := range [][]byte{first, second, third} {
			if b.read(raw) != nil {
				return
			}
			b.writeActions(b.world.Driver.Begin(false))
		}
	})
}
