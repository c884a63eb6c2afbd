package placement_test

import (
	"encoding/binary"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/testutil/market"
)

// bazaar has every kind of field, of awkward sizes, and masks. At its spike-th step, one value is far too large.
type bazaar struct {
	*rand.Rand
	heads        []env.Head
	total, spike int
	first        float32
}

const prices, maxStalls = 19, 5

func (b *bazaar) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{
		env.Floats("prices", prices), env.Categories("day", 7),
		env.Set("stalls", maxStalls, env.Floats("place", 2), env.Categories("ware", 3)),
		env.Optional("friend", env.Floats("mood")),
	}, b.heads
}

func (b *bazaar) Reset(seed uint64) error {
	b.Rand = rand.New(rand.NewPCG(seed, 0))
	return nil
}

func (b *bazaar) Step(action []float32) (float64, env.Ending, error) {
	b.total++
	reward := float64(action[0]*b.first) + b.Float64()
	return reward, map[int]env.Ending{0: env.Terminated, 1: env.Truncated}[b.IntN(30)], nil
}

func (b *bazaar) Observe(obs []float32, legal []bool) {
	for i := range prices {
		obs[i] = float32(b.NormFloat64())
	}
	b.first = obs[0]
	if b.total == b.spike {
		obs[1] = 1e30
	}
	stalls, friend := obs[prices+1:], obs[prices+2+3*maxStalls:]
	obs[prices], stalls[0] = float32(b.IntN(7)), float32(b.IntN(maxStalls+1))
	for i := range int(stalls[0]) {
		copy(stalls[1+3*i:], []float32{b.Float32(), b.Float32(), float32(b.IntN(3))})
	}
	if b.IntN(2) == 0 {
		friend[0], friend[1] = 1, b.Float32()
	}
	for i := 1; i < len(legal)-2; i++ { // the last two are the button's
		legal[i] = b.IntN(3) > 0
	}
}

// kiosk shows a picture of noise, whose bytes do not fill its last value, beside a number. A shut one has no picture.
type kiosk struct {
	*rand.Rand
	source rand.PCG
	head   env.Head
	shut   bool
	first  float64
}

// kioskSteps counts the steps of them all.
var kioskSteps atomic.Int64

var picture = env.Image("window", 21, 23, 3)

func (k *kiosk) Spaces() ([]env.Field, []env.Head) {
	if k.shut {
		return []env.Field{env.Floats("hour")}, []env.Head{k.head}
	}
	return []env.Field{env.Floats("hour"), picture}, []env.Head{k.head}
}

func (k *kiosk) Reset(seed uint64) error {
	k.source.Seed(seed, 0)
	k.Rand = rand.New(&k.source)
	return nil
}

func (k *kiosk) Save() ([]byte, error) {
	return k.source.AppendBinary(binary.LittleEndian.AppendUint64(nil, math.Float64bits(k.first)))
}

func (k *kiosk) Load(state []byte) error {
	k.Rand, k.first = rand.New(&k.source), math.Float64frombits(binary.LittleEndian.Uint64(state))
	return k.source.UnmarshalBinary(state[8:])
}

func (k *kiosk) Step(action []float32) (float64, env.Ending, error) {
	kioskSteps.Add(1)
	reward := float64(action[0])*k.first + k.Float64()
	return reward, map[int]env.Ending{0: env.Terminated, 1: env.Truncated}[k.IntN(20)], nil
}

func (k *kiosk) Observe(obs []float32, _ []bool) {
	obs[0] = k.Float32()
	if k.shut {
		k.first = float64(2*obs[0] - 1)
		return
	}
	pixels := picture.Pixels(obs[1:])
	for i := range pixels {
		pixels[i] = byte(k.Uint32())
	}
	k.first = float64(pixels[0])/128 - 1
}

func init() {
	surefoot.Register(market.Definition)
	buy, walk := env.Discrete("buy", 3), env.Continuous("walk", -2, 2)
	for name, k := range map[string]kiosk{"kiosk": {head: buy}, "shut": {head: buy, shut: true}, "stroll": {head: walk}} {
		newWorld := func(env.Options) (env.Env, error) { return env.OneAgent(new(k)), nil }
		surefoot.Register(env.Definition{Name: name, New: newWorld})
	}
	choices, reals := []env.Head{env.Discrete("buy", 37), env.Binary("haggle")}, env.Continuous("walk", -2, 2, 3)
	for name, heads := range map[string][]env.Head{"mixed": append(choices, reals), "choices": choices, "reals": {reals}} {
		for prefix, spike := range map[string]int{"": -1, "spiked-": 50} {
			newWorld := func(env.Options) (env.Env, error) { return env.OneAgent(&bazaar{heads: heads, spike: spike}), nil }
			surefoot.Register(env.Definition{Name: prefix + name, New: newWorld})
		}
	}
}

type settings = surefoot.Settings

func with(all ...settings) settings {
	merged := settings{}
	for _, s := range all {
		maps.Copy(merged, s)
	}
	return merged
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("no %q in: %v", word, err)
		}
	}
}

func attempt(t *testing.T, world string, all ...settings) (surefoot.Result, error) {
	t.Helper()
	c, err := surefoot.NewConfig(world, with(settings{"threads": 1}, with(all...)))
	must(t, err)
	return surefoot.Train(t.Context(), c, surefoot.Options{Out: filepath.Join(t.TempDir(), "run")})
}

func trained(t *testing.T, world string, all ...settings) surefoot.Result {
	t.Helper()
	r, err := attempt(t, world, all...)
	must(t, err)
	return r
}

func resumed(t *testing.T, run string, changes settings) surefoot.Result {
	t.Helper()
	r, err := surefoot.Resume(t.Context(), run, changes, surefoot.Options{})
	must(t, err)
	return r
}

func policyOf(t *testing.T, r surefoot.Result) string {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join(r.Run, model.FileName))
	must(t, err)
	return string(raw)
}

// findings lists each one's severity and code.
func findings(r surefoot.Result) string {
	var all []string
	for _, f := range r.Findings {
		all = append(all, string(f.Severity)+" "+f.Code)
	}
	return strings.Join(all, ", ")
}
