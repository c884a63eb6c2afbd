package unity

import (
	"context"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

func configure(t testing.TB, environment string, settings config.Settings) *config.Config {
	t.Helper()
	c := config.Defaults(config.DefaultAlgo)
	c.Environment, c.Unity.Port = environment, 0
	if err := c.Apply(settings).Err(); err != nil {
		t.Fatal(err)
	}
	return &c
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}

func fails(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("there was no error; want %q", phrases)
	}
	mentions(t, err.Error(), phrases...)
}

// bench gives a translator messages with no connection.
type bench struct {
	*translator
	encoder unitygame.Encoder
	world   host.World
}

func newBench(t testing.TB) *bench {
	b := &bench{translator: newTranslator(configure(t, prefix, nil))}
	b.world.Driver = env.NewDriver(env.Spec{})
	b.forgetAgents()
	return b
}

func (b *bench) read(raw []byte) error {
	b.world.Forget()
	f := b.world.Driver.Begin(false)
	err := b.message.Read(raw)
	if err == nil {
		err = b.noteBrains()
	}
	if err == nil {
		err = b.readMessage(f, &b.world)
	}
	return err
}

// send gives the agents that a message has touched, by name.
func (b *bench) send(t *testing.T, agents ...unitygame.Agent) map[string]*env.Agent {
	t.Helper()
	for i := range agents {
		if agents[i].Sensors == nil {
			agents[i].Sensors = unitygame.Vector(float32(agents[i].ID))
		}
	}
	if err := b.read(b.encoder.Step(agents)); err != nil {
		t.Fatal(err)
	}
	touched, _ := b.world.Driver.Finish()
	byName := map[string]*env.Agent{}
	for _, a := range touched {
		byName[a.Name] = a
	}
	return byName
}

// editor is a trainer that waits for a game, which the test plays.
type editor struct {
	port    string
	log     *finding.Log
	notices chan string
	opened  chan error
	set     host.Set
	world   host.World
}

func listen(t testing.TB) *editor {
	e := &editor{log: &finding.Log{}, notices: make(chan string, 100), opened: make(chan error, 1)}
	c, done := configure(t, prefix, nil), make(chan struct{})
	ctx, cancel := context.WithCancel(watchdog.WithObserver(t.Context(), func(text string) { e.notices <- text }))
	go func() {
		defer close(done)
		var err error
		e.set, err = Listen(ctx, c, launcher.Options{Worlds: 1, Log: e.log, Output: io.Discard})
		if err == nil {
			e.world.Driver = env.NewDriver(e.set.Spec())
		}
		e.opened <- err
	}()
	t.Cleanup(func() {
		cancel()
		<-done
		_ = e.set.Close()
	})
	e.port = regexp.MustCompile(`127\.0\.0\.1:(\d+): press Play`).FindStringSubmatch(<-e.notices)[1]
	return e
}

func (e *editor) client() *unitygame.Client { return unitygame.NewClient("127.0.0.1:" + e.port) }

// advance makes the world's next call, which is a reset after an error.
func (e *editor) advance() error {
	e.world.Forget()
	err := e.set.Hosts[0].Advance([]*host.World{&e.world})
	if e.world.Step++; err != nil {
		e.world.Step = 0
	}
	return err
}

func (e *editor) hears(t *testing.T, phrases ...string) {
	t.Helper()
	for text := range e.notices {
		if strings.Contains(text, phrases[0]) {
			mentions(t, text, phrases...)
			return
		}
	}
}

// background runs a game's side, and gives its error.
func background(play func() error) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- play() }()
	return ended
}

var ball = &unitygame.Behaviour{Key: "Ball?team=0", Continuous: 1}

// still is a game whose agents ask on every tick, and see so many zeros.
type still struct{ agents, values int }

func (still) Reset(*unitygame.Scene) {}

func (g still) Tick(s *unitygame.Scene) {
	for id := range g.agents {
		s.Send(unitygame.Agent{Behaviour: ball, ID: id, Sensors: unitygame.Vector(make([]float32, g.values)...)})
	}
}
