package python

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Opponent is a Python function in a process of its own, so that it can play any world.
type Opponent struct {
	// Mutex is to be held for each Play.
	sync.Mutex
	child
}

// actionRequest asks for one action for each seed.
type actionRequest struct {
	Group env.Group `json:"group"`
	Obs   []byte    `json:"obs"`   // float32s
	Legal []byte    `json:"legal"` // a byte each
	Seeds []uint32  `json:"seeds"`
}

// actionReply answers an actionRequest. If there are too few, Error says why.
type actionReply struct {
	Actions [][]float32
	Error   []string
}

// StartOpponent starts the function that the opponent setting names.
func StartOpponent(ctx context.Context, c *config.Config, output io.Writer) (*Opponent, error) {
	python, err := FindPython(c.Python.Executable)
	if err != nil {
		return nil, err
	}
	job := map[string]any{"opponent": c.Opponent, "path": append([]string{}, c.Python.Path...)}
	o := &Opponent{child: child{python: python, output: output, job: job}}
	if err := o.load(ctx); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

// Relocate does for the function's later processes what [Python.Relocate] does for the worlds'. Call it before Play.
func (o *Opponent) Relocate(change func(text string) string) { o.relocate = change }

// load starts a process, which imports the function.
func (o *Opponent) load(ctx context.Context) error {
	var ready reply
	err := o.start(ctx, &ready)
	_, refused := errors.AsType[*finding.Refusal](err)
	_, stuck := errors.AsType[*watchdog.Stuck](err)
	if ready.Fault != nil {
		ready.Refusal = ready.Fault.Lines
	}
	switch p, _ := o.current(); {
	case refused || stuck || p == nil:
		o.markLost()
	case err != nil:
		err = o.exitError()
	case ready.Refusal != nil:
		o.markLost()
		err = finding.Refuse("the opponent cannot be used: "+ready.Refusal[0], ready.Refusal[1:]...)
	}
	return err
}

// Play fills in each turn's action, and says how many it has done.
func (o *Opponent) Play(s *schema.Schema, asked []env.Turn) (done int, err error) {
	request := actionRequest{Group: s.Group, Legal: []byte{}}
	for _, t := range asked {
		request.Obs, _ = binary.Append(request.Obs, binary.LittleEndian, t.Obs)
		request.Legal, _ = binary.Append(request.Legal, binary.LittleEndian, t.Legal)
		request.Seeds = append(request.Seeds, t.Rand.Uint32())
	}
	if _, lost := o.current(); lost {
		if err := o.load(context.Background()); err != nil {
			return 0, err
		}
	}
	var answer actionReply
	if o.link.sendJSON(request) != nil || o.link.receiveJSON(&answer, maxMessage) != nil {
		p, _ := o.current()
		return max(0, p.status.call()), o.exitError()
	}
	for i, action := range answer.Actions {
		copy(asked[i].Action, action)
	}
	if answer.Error != nil {
		err = errors.New(strings.Join(answer.Error, "\n"))
	}
	return len(answer.Actions), err
}

// Close ends the process.
func (o *Opponent) Close() { o.close() }
