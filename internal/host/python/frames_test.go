package python

import (
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
)

// answer is a sound reply to a reset, with a record of every kind.
func answer() []byte {
	appendUint32 := binary.LittleEndian.AppendUint32
	text := func(m []byte, s string) []byte { return append(appendUint32(m, uint32(len(s))), s...) }
	m := text([]byte{groupRecord}, `{"name": "cars", "observation": [{"name": "speed", "kind": "floats"}],
		"action": [{"name": "gear", "kind": "discrete", "low": [0], "high": [1]}]}`)
	m = text(text(text(appendUint32(append(m, joinRecord), 7), "car_7"), "cars"), "")
	m = text(append(m, findingRecord), `{"severity": "warning", "code": "done.key", "lines": ["a stray key"]}`)
	m = binary.LittleEndian.AppendUint64(appendUint32(append(m, agentRecord, askFlag|obsFlag|maskFlag), 7), 0)
	return append(appendUint32(m, math.Float32bits(2.5)), 0, 1, finishRecord, byte(env.Running))
}

func read(body []byte) (*host.World, *finding.Log, error) {
	w := &host.World{Driver: env.NewDriver(env.Spec{})}
	log := &finding.Log{}
	t := newTranslator(0, 1, log)
	return w, log, t.readFrames(body, []*host.World{w})
}

func TestReadFrames(t *testing.T) {
	w, log, err := read(answer())
	if err != nil {
		t.Fatal(err)
	}
	agents, _ := w.Driver.Finish()
	if len(agents) != 1 || len(log.List()) != 1 {
		t.Fatalf("got %d agents and findings %v; want one of each", len(agents), log.List())
	}
	if a := agents[0]; a.Name != "car_7" || !a.Asked || a.Obs[0] != 2.5 || !slices.Equal(a.Legal, []bool{false, true}) {
		t.Errorf("the agent is %+v", a)
	}
}

func TestBadFramesGiveAFinding(t *testing.T) {
	check := func(body []byte, mayBeValid bool) {
		t.Helper()
		_, _, err := read(body)
		gone, ok := errors.AsType[*host.Gone](err)
		if (err != nil || !mayBeValid) && (!ok || gone.Cause.Code != "env.protocol") {
			t.Fatalf("%q gave %v; want an env.protocol finding", body, err)
		}
	}
	valid := answer()
	for size := range valid {
		check(valid[:size], false)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		noise := make([]byte, 3+rng.IntN(60))
		for i := range noise {
			noise[i] = byte(rng.IntN(1 << (1 + rng.IntN(8)))) // small bytes get further
		}
		check(noise, false)
		check(append(slices.Clone(valid), noise...), false)

		changed := slices.Clone(valid)
		changed[rng.IntN(len(changed))] = noise[0]
		check(changed, true)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(answer())
	f.Fuzz(func(t *testing.T, body []byte) {
		_, _, err := read(body)
		if gone, ok := errors.AsType[*host.Gone](err); err != nil && (!ok || gone.Cause.Code != "env.protocol") {
			t.Errorf("got %v; want an env.protocol finding", err)
		}
	})
}
