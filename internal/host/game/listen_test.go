package game_test

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestCallersThatAreTurnedAwayDoNoHarm(t *testing.T) {
	t.Parallel()
	prefix := append([]byte("SUREFOOT"), u32(1)...)
	changed := func(old, replacement string) []byte {
		return opening(1, strings.Replace(plainHello, old, replacement, 1))
	}
	for want, bytes := range map[string][]byte{
		`does not speak Surefoot's protocol: it began with "GET / HT"`: []byte("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"),
		"it said nothing": nil,
		"version 2 of the protocol, and this trainer speaks version 1": opening(2, "whatever that has"),
		"its opening is too short: it ended after 10 bytes":            opening(1, plainHello)[:10],
		"its hello is too short: it ended after 13 of":                 opening(1, plainHello)[:30],
		"4,294,967,295 bytes; the limit is 4,194,304":                  slices.Concat(prefix, u32(1<<32-1), []byte{hello}),
		"is of kind 5, and not a hello":                                slices.Concat(prefix, pack(frame)),
		"its hello cannot be read":                                     opening(1, "{"),
		`field "x": its kind is "sets"`:                                changed("floats", "sets"),
		"has other spaces than the run's":                              changed(`"high":[1]`, `"high":[2]`),
		"it is another game":                                           changed("default", "tanks"),
		"it declares endless=false":                                    changed("true", "false"),
		`it declares the teams ["a"]`:                                  changed("{", `{"teams":["a"],`),
		`two teams are named "a"`:                                      changed("{", `{"teams":["a","a"],`),

		"it declares 1025 teams; the limit is 1024": changed("{", `{"teams":[`+strings.Repeat(`"a",`, 1024)+`"a"],`),
		"its state has other fields":                changed("{", `{"state":[{"name":"s","kind":"floats"}],`),
		"which a state may not hold":                changed("{", `{"state":[{"name":"s","kind":"image","shape":[2,2]}],`),
		"its policy would see nothing":              changed(`"floats"`, `"floats","critic_only":true`),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			trainer := listen(t, nil)
			good := enter(t, trainer)
			bad := dial(t, trainer, bytes)
			_ = bad.Conn.(*net.TCPConn).CloseWrite()
			if stranger := !strings.HasPrefix(string(bytes), "SURE"); stranger {
				bad.expect(0)
			} else if sent := bad.expect(bye); sent[0] != 1 || !strings.Contains(sent, want) {
				t.Errorf("the caller was told %q", sent)
			}
			bad.expect(0)
			good.play(reset)
			wantFinding(t, trainer.Finished(), "game.refused", want)
		})
	}
}

func TestSilentCallersKeepNoGameOut(t *testing.T) {
	t.Parallel()
	trainer := listen(t, nil)
	for range 100 {
		dial(t, trainer, nil)
	}
	enter(t, trainer).play(reset)
	wantFinding(t, trainer.Finished(), "game.refused", "it said nothing")
}

func TestAGameThatBreaksTheProtocolIsDisconnected(t *testing.T) {
	t.Parallel()
	solo := joining(0, "solo", "default")
	changedGroup := []byte(strings.Replace(plainGroup, "[1]", "[2]", 1))
	for want, bytes := range map[string][]byte{
		"268,435,457 bytes; the limit is 268,435,456":        append(u32(1<<28+1), frame),
		"a message of kind 99":                               pack(99),
		"a record of kind 99":                                pack(frame, pack(99)),
		"a record of kind 1 has 18 of its 19 bytes":          pack(frame, solo[:len(solo)-1]),
		"ends 3 bytes into the header of a record":           pack(frame, solo[:3]),
		"a record of kind 3 is too short":                    pack(frame, solo, pack(reward, u32(0), f32(2))),
		"an observation is too short: it has 4 bytes":        pack(frame, solo, pack(ask, u32(0), u32(1<<30), f32(1))),
		"a join is too short":                                pack(frame, pack(join, u32(0), u32(1<<31))),
		"0 of the 2147483648 bytes of its team's name":       pack(frame, pack(joinTeam, u32(0), u32(1<<31))),
		"it ends before the length of its agent's name":      pack(frame, pack(joinTeam, u32(0), u32(3), []byte("red"))),
		"a record of kind 11 is too short":                   pack(frame, pack(teamReward, f32(1))),
		"an observation is too short: it has 0 bytes":        pack(frame, pack(state, u32(1<<30))),
		"a group that cannot be used: its group default has": pack(frame, pack(group, changedGroup)),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			trainer := listen(t, surefoot.Settings{"worlds": 1})
			bad := enter(t, trainer)
			bad.send(bytes)
			if !strings.Contains(bad.expect(bye), want) {
				t.Error("the game was not told why")
			}
			_ = bad.Close()
			enter(t, trainer).play(reset)
			wantFinding(t, trainer.Finished(), "env.protocol", want)
		})
	}
}

func TestAFrameThatBreaksTheContractCostsItsEpisode(t *testing.T) {
	t.Parallel()
	solo := joining(0, "solo", "default")
	for want, c := range map[string]struct {
		code    string
		records []byte
	}{
		"agent number -1, which nobody holds":         {"env.protocol", asking(1<<32 - 1)},
		"number 0, which agent solo still holds":      {"env.protocol", joining(0, "twin", "default")},
		"numbers must be below 1048576":               {"env.protocol", joining(1<<20, "far", "default")},
		`group "tanks", which the game has not`:       {"env.protocol", joining(1, "tank", "tanks")},
		"the game gave ending 0":                      {"env.protocol", pack(over, []byte{0})},
		"agent solo, step 0: the game gave ending 9":  {"env.protocol", pack(end, u32(0), []byte{9}, u32(0))},
		"rewarded agent number 1, which nobody holds": {"env.protocol", pack(reward, u32(1), f64(1))},
		"rewarded a team with no name":                {"env.protocol", pack(teamReward, f64(1))},
		"the win to a team with no name":              {"env.protocol", pack(verdict, []byte{1})},
		"the game gave verdict 2":                     {"env.protocol", pack(verdict, []byte{2})},
		"more than 1048576 rewards in one step":       {"env.protocol", slices.Repeat(pack(namedReward, f64(0)), 1<<20+1)},
		"the mask has 3 entries":                      {"mask.shape", asking(0, 1, 1, 1)},
		"agent solo, step 0":                          {"mask.empty", asking(0, 0, 0)},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			trainer := listen(t, nil)
			g := enter(t, trainer)
			g.send(pack(frame, solo, c.records))
			g.expect(reset)
			g.play(reset)
			wantFinding(t, trainer.Finished(), c.code, want)
		})
	}
}

func TestWhatALaterReleaseAddsIsPassedOver(t *testing.T) {
	t.Parallel()
	trainer := listen(t, nil)
	g := dial(t, trainer, opening(1, strings.Replace(plainHello, `"name"`, `"later":[1],"name"`, 2)))
	g.expect(welcome)
	g.expect(reset)
	later := []byte("later")
	g.send(pack(200, later))
	g.send(pack(frame, pack(255, later), joining(7, "solo", "default"), asking(7, 0, 1), pack(count, []byte("kept"))))
	want := pack(9, u32(7), f32(1))
	if got := g.expect(step); got != string(want) {
		t.Errorf("the step is %q; want %q", got, want)
	}
	g.send(pack(frame, pack(over, []byte{3})))
	g.expect(reset)
	g.play(reset)
	r := trainer.Finished()
	wantFinding(t, r, "", "")
	if r.Counts["kept"] != 1 {
		t.Errorf("the counts are %v", r.Counts)
	}
}

func TestAGameThatDoesNotAnswerIsWaitedForAndHoldsUpNoOther(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	for want, bytes := range map[string][]byte{
		"which may be paused": nil,
		"which is paused":     pack(pause),
		"which has sent only part of a message of 16 bytes": pack(frame, make([]byte, 16))[:9],
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			trainer := listen(t, surefoot.Settings{"steps": 1e9, "guard.step_timeout": "200ms"})
			still := enter(t, trainer)
			still.answer(reset)
			still.expect(step)
			still.send(bytes)
			trainer.WaitsFor(`the game "fake", ` + want)

			go enter(t, trainer).play(reset)
			trainer.Hears(`World 0: waiting for the game "fake", ` + want)
			trainer.GoesOn()
			if len(bytes) > 5 {
				_ = still.Close()
				trainer.Hears("World 0: the game \"fake\" has left")
				wantFinding(t, trainer.Stop(), "game.lost", "4 bytes into a message of 16")
				return
			}
			go still.play(step)
			trainer.Hears("World 0: the game \"fake\" goes on")
			wantFinding(t, trainer.Stop(), "", "")
		})
	}
}

func TestAGameWaitsForAFreeWorld(t *testing.T) {
	t.Parallel()
	trainer := listen(t, surefoot.Settings{"worlds": 1})
	first := enter(t, trainer)
	second := dial(t, trainer, opening(1, plainHello))
	trainer.Hears("waits for one to leave")
	first.send(pack(bye, []byte{0}))
	second.expect(welcome)
	second.expect(reset)
	second.play(reset)
	wantFinding(t, trainer.Finished(), "", "")
}

func TestAScoreReplaysTheEpisodeOfAGameThatLeft(t *testing.T) {
	t.Parallel()
	ending := opening(1, strings.Replace(plainHello, "true", "false", 1))
	episodes := func(trainer *testutil.Trainer, most int) (seeds []string) {
		g := dial(t, trainer, ending)
		defer func() { _ = g.Close() }()
		g.expect(welcome)
		for kind, body := g.receive(); kind == reset || kind == step; kind, body = g.receive() {
			switch {
			case kind == reset:
				seeds = append(seeds, string(body[:8]))
				g.answer(reset)
			case len(seeds) == most:
				g.send(pack(bye, []byte{0}))
			default:
				g.send(pack(frame, pack(reward, u32(0), f64(2)), pack(over, []byte{3})))
			}
		}
		return seeds
	}
	trainer := listen(t, nil)
	episodes(trainer, -1)
	run := trainer.Finished().Run
	scorer := testutil.Listen(t, func(ctx context.Context, _ func(surefoot.Progress)) (surefoot.Result, error) {
		return surefoot.Evaluate(ctx, run, surefoot.EvalOptions{Episodes: 5})
	})
	before := episodes(scorer, 3)
	after := episodes(scorer, -1)
	g := scorer.Finished().Groups["default"]
	if g.Episodes != 5 || *g.MeanReturn != 2 || len(after) != 3 || after[0] != before[2] {
		t.Errorf("scored %+v, over the seeds %q and then %q; want 5 episodes, with the third played again", g, before, after)
	}
}

func TestSettingsThatTheFirstGameDoesNotTakeAreRefused(t *testing.T) {
	t.Parallel()
	trainer := listen(t, surefoot.Settings{"env.level": 3})
	dial(t, trainer, opening(1, plainHello)).expect(bye)
	r, err := trainer.Ended()
	_, refused := errors.AsType[*surefoot.Refusal](err)
	if !refused || r.Run != "" || !strings.Contains(err.Error(), "env.level = 3: the game declares no settings") {
		t.Errorf("got %v, and a run in %q", err, r.Run)
	}
}

func TestAPortInUseIsRefused(t *testing.T) {
	t.Parallel()
	first := listen(t, nil)
	out := filepath.Join(t.TempDir(), "run")
	r, err := surefoot.Train(t.Context(), configure(t, "listen:"+first.Address, nil), surefoot.Options{Out: out})
	_, refused := errors.AsType[*surefoot.Refusal](err)
	if !refused || r.Run != "" || !strings.Contains(err.Error(), "is in use at 127.0.0.1") {
		t.Errorf("got %v, and a run in %q", err, r.Run)
	}
	if r := first.Stop(); r.Run != "" {
		t.Errorf("a run that no game came to left %s", r.Run)
	}
}
