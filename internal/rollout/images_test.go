package rollout

import (
	"bytes"
	"errors"
	"image/color"
	"image/png"
	"math"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
)

// moment is where a film has got to. Its time goes on through its episodes.
type moment struct{ episode, step, time int }

// shot gives value i of a field.
type shot func(at moment, i int) float32

type track struct {
	field env.Field
	shot  shot
}

// film is a world in which the agent only watches.
type film struct {
	tracks []track
	length int
	failAt int // a step
	moment
}

func (f *film) Spaces() (fields []env.Field, _ []env.Head) {
	for _, t := range f.tracks {
		fields = append(fields, t.field)
	}
	return fields, []env.Head{env.Binary("clap")}
}

func (f *film) Reset(seed uint64) error {
	f.episode, f.step = int(seed%1000), 0
	return nil
}

func (f *film) Step([]float32) (float64, env.Ending, error) {
	f.step++
	f.time++
	switch f.step {
	case f.failAt:
		return 0, env.Running, errors.New("the reel broke")
	case f.length:
		return 1, env.Truncated, nil
	}
	return 1, env.Running, nil
}

func (f *film) Observe(obs []float32, _ []bool) {
	for _, t := range f.tracks {
		if t.field.Kind == env.KindImage {
			pixels := t.field.Pixels(obs)
			for i := range pixels {
				pixels[i] = byte(t.shot(f.moment, i))
			}
		} else {
			for i := range t.field.Size() {
				obs[i] = t.shot(f.moment, i)
			}
		}
		obs = obs[t.field.Size():]
	}
}

func black(moment, int) float32            { return 0 }
func moving(at moment, i int) float32      { return float32((i*7 + at.step*3 + at.episode) % 256) }
func fixed(_ moment, i int) float32        { return moving(moment{}, i) }
func ofEpisode(at moment, i int) float32   { return moving(moment{episode: at.episode}, i) }
func bits(at moment, i int) float32        { return float32(int(moving(at, i)) / 128) }
func fractions(at moment, i int) float32   { return moving(at, i) / 255 }
func flatColours(at moment, _ int) float32 { return moving(at, 0) }

// until shows one shot while a test holds, and then another.
func until(test func(moment) bool, first, then shot) shot {
	return func(at moment, i int) float32 {
		if test(at) {
			return first(at, i)
		}
		return then(at, i)
	}
}

func stepsUnder(n int) func(moment) bool { return func(at moment) bool { return at.step < n } }
func timeUnder(n int) func(moment) bool  { return func(at moment) bool { return at.time < n } }

var (
	eye      = env.Image("eye", 4, 5, 3)
	rear     = env.Image("rear", 32, 32, 1)
	unit     = env.Floats("eye", 32, 32).Within(0, 1)
	unitGrid = env.Floats("grid", 6, 6, 2).Within(0, 1)
	speed    = track{env.Floats("speed"), fractions}
)

// screening makes a collector of two copies of a film, with a policy or with a script as check has.
func screening(t *testing.T, f film, byScript bool) *Collector {
	t.Helper()
	options := preprocess.Options{Stack: 1, Grids: true}
	c, controller := seeing(t, 2, func() env.Env { return env.OneAgent(new(f)) }, options, 1)
	c.WatchCameras, c.OnFault = true, Continue
	c.Images = func(g env.Group) []preprocess.Image { return preprocess.Choose(g, options) }
	if byScript {
		idle := func(_ *schema.Schema, turns []env.Turn) (int, error) { return len(turns), nil }
		*controller = Controller{Schema: controller.Schema.World, Script: idle, Learns: true}
	}
	return c
}

func TestWhatIsWrongWithAPicture(t *testing.T) {
	sparse := func(at moment, i int) float32 { return fractions(at, i) * float32(at.time/1000) }
	sprite := func(at moment, i int) float32 { return moving(at, i) * float32(max(1-i/100, 0)) }
	hot := func(at moment, i int) float32 { return fractions(at, i) + 2*float32(max(1-i, 0)) }
	nan := func(_ moment, i int) float32 { return float32(math.Sqrt(float64(40-i))) / 7 }
	for name, c := range map[string]struct {
		length, ticks int
		tracks        []track
		want          string // the start of the only finding, without its place
	}{
		"healthy":          {50, 1200, []track{{eye, moving}, speed}, ""},
		"a title screen":   {500, 1200, []track{{eye, until(stepsUnder(400), fixed, moving)}}, ""},
		"a dark start":     {500, 1200, []track{{eye, until(stepsUnder(400), black, moving)}}, ""},
		"a dark end":       {100, 1500, []track{{eye, until(stepsUnder(1), moving, black)}}, ""},
		"a fade":           {300, 600, []track{{eye, until(stepsUnder(250), bits, moving)}}, ""},
		"flat colours":     {50, 600, []track{{eye, flatColours}}, ""},
		"a short cue":      {10, 600, []track{{eye, ofEpisode}}, ""},
		"a sparse grid":    {50, 1100, []track{{unitGrid, sparse}}, ""},
		"an empty radar":   {50, 600, []track{{eye, black}, speed}, ""},
		"a map and a view": {50, 600, []track{{eye, moving}, {rear, ofEpisode}}, ""},
		"only one map":     {50, 600, []track{{eye, moving}, {rear, fixed}}, ""},
		"a map and floats": {50, 600, []track{{eye, ofEpisode}, speed}, ""},
		"slow to start":    {20, 600, []track{{eye, until(timeUnder(400), black, moving)}}, ""},

		"black":          {50, 250, []track{{eye, black}}, "warning image.blank: image eye has been black for 200 steps"},
		"black at last":  {20, 60, []track{{eye, black}}, "warning image.blank: image eye has been black for 6"},
		"black, endless": {0, 1100, []track{{eye, black}}, "warning image.blank"},
		"one is black":   {50, 250, []track{{eye, moving}, {rear, black}}, "warning image.blank: image rear"},
		"goes black":     {20, 1400, []track{{eye, until(timeUnder(99), moving, black)}}, "warning image.blank"},
		"blue": {50, 250, []track{{eye, func(_ moment, i int) float32 { return float32(i % 3 * 99) }}},
			"warning image.blank: image eye has been one flat colour"},
		"frozen":         {20, 250, []track{{eye, fixed}, speed}, "warning image.frozen: image eye has not changed"},
		"drawn once":     {100, 500, []track{{eye, ofEpisode}}, "warning image.frozen"},
		"freezes":        {50, 1500, []track{{eye, until(timeUnder(99), moving, fixed)}}, "warning image.frozen"},
		"0 and 1":        {50, 250, []track{{eye, bits}}, "warning image.scale: image eye has had no value over 1"},
		"floats under 1": {50, 250, []track{{unit.Within(0, 255), fractions}}, "warning image.scale"},

		"a hot pixel":  {50, 20, []track{speed, {unit, hot}}, "warning obs.range: observation eye[0,0] is 2."},
		"bytes for 1":  {50, 2, []track{{unit, moving}}, "fault obs.range: image eye has values from 0 to 255"},
		"on black":     {50, 2, []track{{unit, sprite}}, "fault obs.range"},
		"not a number": {50, 2, []track{{eye, moving}, {unitGrid, nan}}, "fault obs.nonfinite: observation grid[3,2,1]"},
	} {
		for _, byScript := range []bool{false, true} {
			collector := screening(t, film{tracks: c.tracks, length: c.length}, byScript)
			shown := false
			for range c.ticks {
				if err := collector.Tick(); err != nil {
					t.Fatal(name, err)
				}
				collector.Flush()
				shown = shown || len(collector.Log.List()) > 0
			}
			collector.NoteEndless()
			var got []string
			for _, f := range collector.Log.List() {
				_, what, _ := strings.Cut(f.Headline(), ": ")
				got = append(got, string(f.Severity)+" "+f.Code+": "+what)
			}
			if len(got) != min(len(c.want), 1) || !strings.HasPrefix(strings.Join(got, ""), c.want) {
				t.Errorf("%s, by script %v: %q", name, byScript, got)
			}
			if c.want == "" && shown != (name == "slow to start") {
				t.Errorf("%s, by script %v: that a warning came and went is %v", name, byScript, shown)
			}
		}
	}
}

func TestACheckNamesAConstantImageAndNoPixel(t *testing.T) {
	c := screening(t, film{length: 50, tracks: []track{{unitGrid, black}, {eye, moving}, {rear, fixed}, speed}}, true)
	if err := c.Collect(1200); err != nil {
		t.Fatal(err)
	}
	c.NoteConstants()
	if found := c.Log.List(); len(found) != 1 || found[0].Code != "obs.constant" || found[0].Field != "rear" {
		t.Errorf("it found %v", found)
	}
}

func TestAReportHasTheFrame(t *testing.T) {
	steps := func(at moment, _ int) float32 { return float32(10 * at.step) }
	nan := func(moment, int) float32 { return float32(math.NaN()) }
	for shade, f := range map[uint8]film{
		30: {tracks: []track{{eye, steps}, {speed.field, until(stepsUnder(3), fractions, nan)}}},
		40: {tracks: []track{{eye, steps}}, failAt: 5},
	} {
		c := screening(t, f, false)
		var frame []byte
		c.Report = func(_ *finding.Finding, log *episodelog.Log) { frame = log.Frame }
		if err := c.Collect(12); err != nil {
			t.Fatal(err)
		}
		picture, err := png.Decode(bytes.NewReader(frame))
		if err != nil {
			t.Fatal(err)
		}
		same(t, picture.At(100, 100), color.RGBA{shade, shade, shade, 255})
	}
}

func TestAnUnseededImageIsDescribedInBytes(t *testing.T) {
	resets := 0
	speck := func(_ moment, i int) float32 {
		if i == 0 {
			resets++
			return float32(3 * resets)
		}
		return 255 // four of these are NaN as a float
	}
	c := screening(t, film{tracks: []track{{rear, func(moment, int) float32 { return 255 }}, {eye, speck}}}, false)
	c.CheckSeeding = true
	if err := c.Tick(); err != nil {
		t.Fatal(err)
	}
	found := c.Log.List()
	if len(found) != 1 || !strings.Contains(found[0].Message, "Image eye differed in 1 of its 60 bytes, by up to 3.") {
		t.Errorf("it found %v", found)
	}
}
