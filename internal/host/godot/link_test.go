package godot

import (
	"encoding/json"
	"math"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

func TestStandardJSONIsLeftAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringOf(rapid.SampledFrom([]rune(`nainf"\,: é`))).Draw(t, "key")
		text, _ := json.Marshal(map[string]any{key: []any{key, nil, true, rapid.Float64().Draw(t, "x")}})
		if got := standardize(nil, text); string(got) != string(text) {
			t.Errorf("%s became %s", text, got)
		}
		standardize(nil, text[:rapid.IntRange(0, len(text)).Draw(t, "cut")])
	})
}

func TestAnOutlineIsValidIfItsMessageIs(t *testing.T) {
	long := strings.Repeat("0f", 200)
	whole := `{"a":["` + long + `",1],"b\\":"` + long + `\"","c":"` + long + `"}`
	if got := appendOutline(nil, []byte(whole)); string(got) != `{"a":["",1],"b\\":"`+long+`\"","c":""}` {
		t.Errorf("got %s", got)
	}
	for cut := range len(whole) {
		if text := []byte(whole[:cut] + "}"); json.Valid(appendOutline(nil, text)) != json.Valid(text) {
			t.Errorf("%s is misjudged", text)
		}
	}
}

func TestAMessageThatStopsHalfWayIsMalformed(t *testing.T) {
	ours, theirs := net.Pipe()
	go func() { _, _ = theirs.Write([]byte("\x09\x00\x00\x00{}")) }()
	err := newLink(ours).receive(100 * time.Millisecond)
	if !launcher.IsMalformed(err) || !strings.Contains(err.Error(), "bytes of a message of 9") {
		t.Errorf("got %v", err)
	}
}

func TestKeysKeepTheirOrderAndTravelAsASCII(t *testing.T) {
	g, err := readGroup("pilot",
		[]byte(`{"z":{"size":[2],"space":"box","low":0,"high":[1,2]},`+
			`"new_2d":{"size":[3,36,48],"space":"box"},"old_2d":{"size":[48,36,4],"space":"box"}}`),
		[]byte(`{"zoom \"é🚀\"":{"size":2,"action_type":"continuous"},"aim":{"size":3.0,"action_type":"discrete"}}`),
		noImages)
	if err != nil {
		t.Fatal(err)
	}
	if fields := g.Observation; !slices.Equal(fields[0].High, []float32{1, 2}) ||
		!slices.Equal(fields[1].Shape, []int{36, 48, 3}) ||
		!slices.Equal(fields[2].Shape, []int{36, 48, 4}) {
		t.Errorf("the fields are %+v", fields)
	}
	d := env.NewDriver(env.Spec{Groups: []env.Group{g}})
	f := d.Begin(true)
	f.Ask(f.Join("0", g.Name))
	agents, _ := d.Finish()
	copy(agents[0].Action, []float32{-0.25, 1e-7, 2})
	got := (&translator{seats: []seat{{asked: true}}}).writeActions(d.Begin(false), []env.Group{g})
	const want = `{"type":"action","action":[{"zoom \u0022\u00e9\ud83d\ude80\u0022":[-0.25,0.0000001],"aim":2}]}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestImagesAreBytesOrHalves(t *testing.T) {
	for text, want := range map[string][]float32{
		"00ff8001":         {0, 255, 128, 1},
		"003c00c10100007c": {1, -2.5, 0x1p-24, float32(math.Inf(1))},
	} {
		got, err := new(hexReader).appendValues(nil, env.Floats("x", 4), value(`"`+text+`"`))
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gave %v and %v; want %v", text, got, err, want)
		}
	}
}
