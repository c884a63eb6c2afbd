package godot

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// filmed connects a game whose one agent has a camera between two numbers. It answers only one reset.
func filmed(t testing.TB, settings config.Settings, size, given string) (*link, view) {
	t.Helper()
	game := &recording{}
	for _, message := range []string{
		`{"type":"env_info","n_agents":1,"action_space":{"go":{"size":1,"action_type":"continuous"}},` +
			`"observation_space":{"a":{"size":[1],"space":"box"},"eye_2d":{"size":` + size +
			`,"space":"box","low":0,"high":255},"z":{"size":[1],"space":"box"}}}`,
		`{"type":"reset","obs":[{"z":[2],"eye_2d":` + given + `,"a":[1]}]}`,
	} {
		game.said.Write(appendMessage(nil, []byte(message)))
	}
	c, l := config.Defaults("ppo"), newLink(game)
	if err := c.Apply(settings).Err(); err != nil {
		t.Fatal(err)
	}
	if err := l.handshake(); err != nil {
		t.Fatal(err)
	}
	return l, l.look(&c)
}

func firstObservation(t *testing.T, l *link) (obs []float32, fault string) {
	t.Helper()
	s := newTranslator(config.Godot{}, launcher.Options{Log: &finding.Log{}})
	w := &host.World{Driver: env.NewDriver(s.describe(l))}
	if err := s.advance(l, w); err != nil {
		t.Fatal(err)
	}
	if len(w.Spoiled) > 0 {
		return nil, w.Spoiled[0][0].Message
	}
	agents, _ := w.Driver.Finish()
	if obs = agents[0].Obs; obs[0] != 1 || obs[len(obs)-1] != 2 {
		t.Errorf("the numbers beside the camera are %v and %v", obs[0], obs[len(obs)-1])
	}
	return obs[1 : len(obs)-1], ""
}

func TestACameraIsReadAsAnImage(t *testing.T) {
	five := func(pixel string) string { return strings.Repeat(pixel, 5) }
	planes := env.Image("eye_2d", 5, 1, 6)
	planes.ChannelsFirst = true
	for name, c := range map[string]struct {
		size, given string
		field       env.Field
		want        string
	}{
		"NaNs as floats": {"[4,1,5]", five("0100807f"), env.Image("eye_2d", 1, 5, 4), five("0100807f")},
		"colour":         {"[3,1,5]", five("FF0a01"), env.Image("eye_2d", 1, 5, 3), five("ff0a01")},
		"grey":           {"[1,2,3]", "010203040506", env.Image("eye_2d", 2, 3, 1), "010203040506"},
		"the old shape":  {"[5,1,3]", five("010203"), env.Image("eye_2d", 1, 5, 3), five("010203")},
		"spare alpha":    {"[3,1,5]", five("01020304"), env.Image("eye_2d", 1, 5, 3), five("010203")},
		"no alpha":       {"[5,1,4]", five("010203"), env.Image("eye_2d", 1, 5, 4), five("010203ff")},
		"halves":         {"[5,1,4]", five("003800c1007c003c"), env.Image("eye_2d", 1, 5, 4), five("8000ffff")},
		"halves, alpha":  {"[3,1,5]", five("00380000003c003c"), env.Image("eye_2d", 1, 5, 3), five("8000ff")},
		"halves, none":   {"[4,1,5]", five("003800000000"), env.Image("eye_2d", 1, 5, 4), five("800000ff")},
		"planes":         {"[5,1,6]", five("010203040506"), planes, five("010203040506")},
	} {
		l, seen := filmed(t, nil, c.size, `"`+c.given+`"`)
		field := l.spaces.groups[0].Observation[1]
		obs, fault := firstObservation(t, l)
		if seen != drawn || fault != "" || !reflect.DeepEqual(field, c.field) {
			t.Fatalf("%s: got the view %d, the field %+v and the fault %q", name, seen, field, fault)
		}
		if got := hex.EncodeToString(field.Pixels(obs)); got != c.want {
			t.Errorf("%s: got %s; want %s", name, got, c.want)
		}
	}
}

func TestACameraIsRealNumbersWithNoEncoder(t *testing.T) {
	for _, c := range []struct {
		settings config.Settings
		given    string
	}{
		{config.Settings{"net.encoder": "none"}, `"0001020304ff"`},
		{config.Settings{"groups.default.net.encoder": "none"}, `"0001020304ff"`},
		{nil, "[[0,1,2],[3,4,255]]"}, // only its name is a camera's
	} {
		l, _ := filmed(t, c.settings, "[1,2,3]", c.given)
		obs, fault := firstObservation(t, l)
		field := l.spaces.groups[0].Observation[1]
		if !reflect.DeepEqual(field, env.Floats("eye_2d", 2, 3, 1).Within(0, 255)) ||
			!slices.Equal(obs, []float32{0, 1, 2, 3, 4, 255}) {
			t.Errorf("%v: got %+v, %v and the fault %q", c, field, obs, fault)
		}
	}
}

func TestABadCameraIsExplained(t *testing.T) {
	for _, c := range []struct {
		given string
		view  view
		fault string
	}{
		{`"000000"`, black, ""},
		{`""`, nothing, "has 0 bytes, and an image of shape [1 3 1] has 3"},
		{`null`, nothing, "is null, and not an image in hex"},
		{`"01020304"`, drawn, "has 4 bytes"},
		{`"01020g"`, drawn, "neither numbers nor an image in hex"},
		{`"003c007e003c"`, drawn, "has a NaN"},
	} {
		l, seen := filmed(t, nil, "[1,1,3]", c.given)
		_, fault := firstObservation(t, l)
		if seen != c.view || (fault == "") != (c.fault == "") || !strings.Contains(fault, c.fault) {
			t.Errorf("%s: got the view %d and the fault %q", c.given, seen, fault)
		}
	}
}

func TestAFrameIsDrawnBeforeEachDecision(t *testing.T) {
	for _, c := range []struct {
		env  map[string]any
		want string
	}{
		{nil, "--fixed-fps 60 --disable-vsync --speedup=1"},
		{map[string]any{"action_repeat": 8}, "--fixed-fps 60 --disable-vsync --speedup=8"},
		{map[string]any{"speedup": "8"}, "--fixed-fps 480 --disable-vsync"},
		{map[string]any{"speedup": 50.0, "action_repeat": 8}, "--fixed-fps 375 --disable-vsync"},
		{map[string]any{"speedup": 1, "action_repeat": 8}, "--fixed-fps 15 --disable-vsync"},
	} {
		repeat, _ := c.env["action_repeat"].(int)
		if got := strings.Join(cameraArguments(&config.Config{Env: c.env}, repeat), " "); got != c.want {
			t.Errorf("%v: got %s; want %s", c.env, got, c.want)
		}
	}
}

func BenchmarkCamera(b *testing.B) {
	picture := `"` + strings.Repeat("1f80c3", 84*84) + `"`
	l, _ := filmed(b, nil, "[3,84,84]", picture)
	game := l.conn.(*recording)
	message := appendMessage(nil, fmt.Appendf(nil, `{"type":"reset","obs":[{"a":[1],"eye_2d":%s,"z":[2]}]}`, picture))
	s := newTranslator(config.Godot{}, launcher.Options{Log: &finding.Log{}})
	w := &host.World{Driver: env.NewDriver(s.describe(l))}
	for b.Loop() {
		game.said.Write(message)
		if err := s.advance(l, w); err != nil || len(w.Spoiled) > 0 {
			b.Fatal(err, w.Spoiled)
		}
	}
}
