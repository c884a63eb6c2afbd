package godot

import (
	"bytes"
	"encoding/binary"
	"net"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// recording is a game that has said all that it will.
type recording struct {
	net.Conn
	said bytes.Buffer
}

func (r *recording) Read(b []byte) (int, error)    { return r.said.Read(b) }
func (*recording) Write(b []byte) (int, error)     { return len(b), nil }
func (*recording) SetDeadline(time.Time) error     { return nil }
func (*recording) SetReadDeadline(time.Time) error { return nil }

func FuzzMessages(f *testing.F) {
	f.Add(`{"type":"env_info","n_agents":2,"agent_policy_names":["a","b"],
		"observation_space":{"x":{"size":[2],"space":"box","low":0,"high":1},"k":{"size":3,"space":"discrete"}},
		"action_space":{"go":{"size":1,"action_type":"continuous"},"pick":{"size":2,"action_type":"discrete"}}}`,
		`{"type":"reset","obs":[{"x":[1,nan],"k":1},{"x":"00ff","k":2}]}`,
		`{"type":"step","obs":[{"x":[1,2],"k":0},{"x":[1]}],"reward":[[1],-inf],"done":[true,0]}`, true)
	f.Add(`{"type":"env_info","n_agents":2,"action_space":{"go":{"size":1,"action_type":"continuous"}},
		"observation_space":{"a_2d":{"size":[3,1,4],"space":"box"},"b_2d":{"size":[1,1,4],"space":"box"}}}`,
		`{"type":"reset","obs":[{"a_2d":"0000807f0100807fffffffff","b_2d":"003c007e00fc0100"},{"a_2d":null}]}`,
		`{"type":"step","obs":[{"a_2d":"000102030405060708090a0b0c0d0e0f","b_2d":"01020g"},{"a_2d":[1],"b_2d":""}],
		"reward":[1,1],"done":[true,0]}`, false)
	for _, together := range []bool{false, true} {
		f.Add(`{"type":"env_info","n_agents":3,"agent_policy_names":["a","a","a"],
			"observation_space":{"x":{"size":1,"space":"box"},"y":{"size":1,"space":"box","critic_only":true}},
			"action_space":{"go":{"size":1,"action_type":"continuous"}}}`,
			`{"type":"reset","obs":[{"x":1,"y":1},{"x":1,"y":1},{}],
			"info":[{"team":"a","match_over":false,"global_state":[1,[2]]},{"team":1.0},{"out_of_play":true}]}`,
			`{"type":"step","obs":[{},{"x":1,"y":1},{"x":1,"y":1}],"reward":[1,2,3],"done":[true,0,0],
			"info":[{"out_of_play":1,"global_state":[3,4]},{"match_over":0,"winner":"a"},{"team":"b"}]}`, together)
	}
	f.Fuzz(func(t *testing.T, info, reset, step string, together bool) {
		game := &recording{}
		for _, message := range []string{info, reset, step, step} {
			game.said.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(message))), message...))
		}
		l, settings := newLink(game), config.Godot{Reset: map[bool]string{true: "together"}[together]}
		if err := l.handshake(); err != nil {
			if !launcher.IsMalformed(err) && !isUnsupported(err) {
				t.Error(err)
			}
			return
		}
		l.look(&config.Config{})
		s := newTranslator(settings, launcher.Options{Log: &finding.Log{}, State: true})
		w := &host.World{Driver: env.NewDriver(s.describe(l))}
		for over := env.Running; w.Step < 3 && over == env.Running && w.Fault == nil; w.Step++ {
			if err := s.advance(l, w); launcher.IsMalformed(err) {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			_, over = w.Driver.Finish()
		}
	})
}
