package godot

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/game"
)

const syncAdvice = "Its main scene needs the plugin's Sync node, in the Training control mode, and an AIController."

// program is one run of a game that the trainer has started.
type program struct {
	*game.Process
	door *door
	// refused is the latest caller that was turned away, which may have been the game.
	refused atomic.Pointer[finding.Finding]
}

func startProgram(words []string, seed uint32, o Options) (_ *program, err error) {
	p := &program{}
	p.door, err = openDoor(0, func(a arrival) {
		p.refused.Store(refusalWarning(a))
		o.Log.Add(refusalWarning(a))
	})
	if err != nil {
		return nil, err
	}
	// These go first, since the plugin does not see what follows a bare "--".
	cmd := exec.Command(words[0], slices.Concat([]string{fmt.Sprint("--port=", p.door.port()), fmt.Sprint("--env_seed=", seed)}, words[1:])...)
	if p.Process, err = game.Start(cmd, o.Output); err != nil {
		p.door.close()
		return nil, finding.Refuse("cannot start the game: " + err.Error())
	}
	return p, nil
}

// connect waits for the game to describe itself.
func (p *program) connect() (*link, error) {
	defer p.door.close()
	select {
	case a := <-p.door.arrivals:
		if a.err != nil {
			a.close()
			return nil, refuseGame(a.err)
		}
		return a.link, nil
	case <-p.Exited():
		return nil, p.Crash("before it had connected").With(p.whyUnconnected())
	}
}

func (p *program) whyUnconnected() string {
	if warning := p.refused.Load(); warning != nil {
		return "The trainer had " + warning.Message
	}
	return syncAdvice
}

// account ends a game that is stuck, and says what is known of it.
func (p *program) account(connected bool) string {
	known := "The game was running, and had not answered. An error in one of its scripts can cause that."
	if !connected {
		known = "The game was running, and had not connected. " + p.whyUnconnected()
	}
	p.End(0)
	return strings.TrimSpace(known + "\n" + p.LastWords())
}
