package bridge

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/schema"
)

// Opponent is a Python function in a process of its own, so that it can play any world.
type Opponent struct {
	mu      sync.Mutex
	process *process
	link    *link
}

// turns asks for one action for each seed.
type turns struct {
	Group env.Group `json:"group"`
	Obs   []byte    `json:"obs"`   // float32s
	Legal []byte    `json:"legal"` // a byte each
	Seeds []uint32  `json:"seeds"`
}

// moves answers turns. If there are too few, Error says why.
type moves struct {
	Refusal []string
	Actions [][]float32
	Error   []string
}

// StartOpponent starts the function that the opponent setting names.
func StartOpponent(ctx context.Context, c *config.Config, output io.Writer) (*Opponent, error) {
	python, err := findPython(c.Python.Executable)
	if err != nil {
		return nil, err
	}
	o := &Opponent{}
	if o.process, o.link, err = startProcess(ctx, python, output); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, o.process.end)()
	ready, err := o.call(map[string]any{"opponent": c.Opponent, "path": append([]string{}, c.Python.Path...)})
	if err == nil && ready.Refusal != nil {
		err = finding.Refuse("the opponent cannot be used: "+ready.Refusal[0], ready.Refusal[1:]...)
	}
	if err != nil {
		o.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return o, nil
}

func (o *Opponent) call(request any) (answer moves, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.link.sendJSON(request) != nil || o.link.receiveJSON(&answer, maxMessage) != nil {
		o.process.await(exitTime)
		o.process.end()
		return answer, fmt.Errorf("its Python process %s\n%s", o.process.howItEnded(), o.process.lastWords())
	}
	return answer, nil
}

// Play fills in each turn's action, and says how many it has done.
func (o *Opponent) Play(s *schema.Schema, asked []env.Turn) (done int, err error) {
	request := turns{Group: s.Group, Legal: []byte{}}
	for _, t := range asked {
		request.Obs, _ = binary.Append(request.Obs, binary.LittleEndian, t.Obs)
		request.Legal, _ = binary.Append(request.Legal, binary.LittleEndian, t.Legal)
		request.Seeds = append(request.Seeds, t.Rand.Uint32())
	}
	answer, err := o.call(request)
	for i, action := range answer.Actions {
		copy(asked[i].Action, action)
	}
	if answer.Error != nil {
		err = errors.New(strings.Join(answer.Error, "\n"))
	}
	return len(answer.Actions), err
}

// Close ends the process.
func (o *Opponent) Close() {
	_ = o.link.conn.Close()
	o.process.end()
}
