package unity

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
)

// link is the [launcher.Link] to one game.
type link struct {
	setup
	*channel
	*translator
	spec env.Spec
	// unplayed means that the latest message answers the handshake's reset, which had firstParameters.
	unplayed        bool
	firstParameters map[string]any
}

func (*link) Name() string { return "the Unity game" }

func (l *link) Spec() env.Spec { return l.spec }

func (l *link) Check(spec env.Spec) error {
	for _, own := range l.spec.Groups {
		i := slices.IndexFunc(spec.Groups, func(g env.Group) bool { return g.Name == own.Name })
		if i >= 0 && differences(spec.Groups[i], own) != "" {
			return fmt.Errorf("its behaviour %s has other sensors or actions than the run's\n%s",
				own.Name, differences(spec.Groups[i], own))
		}
	}
	return nil
}

func (l *link) Call(w *host.World) (err error) {
	f := w.Driver.Begin(w.Step == 0)
	if w.Step == 0 {
		err = l.reset(w)
	} else {
		err = l.exchange(l.writeActions(f))
	}
	if err != nil {
		return err
	}
	return l.readMessage(f, w)
}

func (l *link) reset(w *host.World) error {
	parameters := w.Driver.Parameters()
	for name := range parameters {
		w.Driver.NoteAskedFor(name) // the game does not say which it reads
	}
	l.forgetAgents()
	unplayed := l.unplayed
	l.unplayed = false
	if unplayed && reflect.DeepEqual(parameters, l.firstParameters) {
		return nil
	}
	return l.exchange(l.reply.Reset(appendParameters(nil, parameters, seeds.Seed(w.Seed))))
}

// exchange answers the game's call, and waits for its next.
func (l *link) exchange(reply []byte) error {
	l.answer(reply)
	return l.receiveMessage(nil)
}

func (l *link) receiveMessage(timeout <-chan time.Time) error {
	raw, err := l.receive(timeout)
	if err != nil {
		return err
	}
	if err := l.message.Read(raw); err != nil {
		return launcher.Malformedf("its message cannot be read: %w", err)
	}
	switch status := l.message.Status; status {
	case mlagents.StatusOK:
		return l.noteBrains()
	case mlagents.StatusClose:
		return launcher.ErrLeft
	default:
		return launcher.Malformedf("its message has the status %d", status)
	}
}

// isLost reports whether an error means that the game has gone.
func isLost(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, launcher.ErrLeft)
}

func (l *link) Unanswered() (description string, paused bool) {
	if l.debugger != nil && l.debugger.attached() {
		return "the game, which a script debugger has attached to", true
	}
	return "The game was running, and had not called. It calls only when an agent requests a decision or ends. " +
		"A script that loops for ever, or a Time.timeScale of 0, can cause that.", false
}

func (l *link) Close(fault error) (idle bool) { return l.close(fault) }
