package game_test

import (
	"context"
	"encoding/binary"
	"io"
	"maps"
	"math"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// These are written from docs/protocol.md, apart from the trainer's own, so that a change to the wire fails a test.
const (
	hello, welcome, reset, step, frame, pause, bye = 1, 2, 3, 4, 5, 6, 7
	join, ask, reward, end, over, group            = 1, 2, 3, 4, 5, 6
	joinTeam, teamReward, namedReward              = 10, 11, 12
	count, verdict, state, wantsState              = 128, 136, 137, 138

	plainGroup = `{"name":"default","observation":[{"name":"x","kind":"floats"}],` +
		`"action":[{"name":"a","kind":"discrete","low":[0],"high":[1]}]}`
	plainHello = `{"name":"fake","endless":true,"groups":[` + plainGroup + `]}`
)

func u32(v uint32) []byte  { return binary.LittleEndian.AppendUint32(nil, v) }
func f32(v float32) []byte { return u32(math.Float32bits(v)) }
func f64(v float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(v)) }

// pack makes a message or a record.
func pack(kind byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(u32(uint32(len(body))), []byte{kind}, body)
}

func opening(version uint32, json string) []byte {
	return slices.Concat([]byte("SUREFOOT"), u32(version), pack(hello, []byte(json)))
}

func joining(number uint32, name, group string) []byte {
	return pack(join, u32(number), u32(uint32(len(name))), []byte(name+group))
}

func asking(number uint32, mask ...byte) []byte { return pack(ask, u32(number), u32(1), f32(1), mask) }

// fake is a game with one agent, whose lives last one step.
type fake struct {
	net.Conn
	t *testing.T
}

func dial(t *testing.T, trainer *testutil.Trainer, first []byte) fake {
	t.Helper()
	conn, err := net.Dial("tcp", trainer.Address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	g := fake{conn, t}
	g.send(first)
	return g
}

// enter returns once the game has been reset.
func enter(t *testing.T, trainer *testutil.Trainer) fake {
	t.Helper()
	g := dial(t, trainer, opening(1, plainHello))
	g.expect(welcome)
	g.expect(reset)
	return g
}

func (g fake) send(bytes ...[]byte) { _, _ = g.Write(slices.Concat(bytes...)) }

// receive gives kind 0 once the connection has ended.
func (g fake) receive() (kind byte, body []byte) {
	header := make([]byte, 5)
	if _, err := io.ReadFull(g, header); err != nil {
		return 0, []byte(err.Error())
	}
	body = make([]byte, binary.LittleEndian.Uint32(header))
	_, _ = io.ReadFull(g, body)
	return header[4], body
}

func (g fake) expect(kind byte) string {
	g.t.Helper()
	got, body := g.receive()
	if got != kind {
		g.t.Fatalf("got a message of kind %d, %q; want kind %d", got, body, kind)
	}
	return string(body)
}

func (g fake) answer(kind byte) {
	if kind == reset {
		g.send(pack(frame, joining(0, "solo", "default"), asking(0)))
	} else {
		g.send(pack(frame, pack(reward, u32(0), f64(1)), pack(end, u32(0), []byte{3}, u32(0)), asking(0)))
	}
}

// play answers a call, and then all that follow.
func (g fake) play(kind byte) {
	defer func() { _ = g.Close() }()
	for ; kind == reset || kind == step; kind, _ = g.receive() {
		g.answer(kind)
	}
}

func configure(t *testing.T, environment string, settings surefoot.Settings) surefoot.Config {
	t.Helper()
	all := surefoot.Settings{"steps": 200, "threads": 1, "net.hidden": []int{16}, "ppo.batch": 100, "ppo.epochs": 1}
	maps.Copy(all, settings)
	c, err := surefoot.NewConfig(environment, all)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func listen(t *testing.T, settings surefoot.Settings) *testutil.Trainer {
	t.Helper()
	c := configure(t, "listen:127.0.0.1:0", settings)
	out := filepath.Join(t.TempDir(), "run")
	return testutil.Listen(t, func(ctx context.Context, progress func(surefoot.Progress)) (surefoot.Result, error) {
		return surefoot.Train(ctx, c, surefoot.Options{Out: out, Progress: progress})
	})
}

// wantFinding requires just one finding, or none if the code is empty.
func wantFinding(t *testing.T, r surefoot.Result, code, phrase string) {
	t.Helper()
	if code == "" && len(r.Findings) == 0 {
		return
	}
	if len(r.Findings) != 1 || r.Findings[0].Code != code || !strings.Contains(r.Findings[0].Message, phrase) {
		t.Errorf("want the finding %q, with %q; got %+v", code, phrase, r.Findings)
	}
}
