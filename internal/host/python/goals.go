package python

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
)

// goalsTimeout is how long a batch of rewards may take. The watchdog allows an update twice that.
const goalsTimeout = 30 * time.Second

// Goals gives a goal world's rewards for any goals. It has a copy of the world in a process of its own, so it serves
// the learner alike whatever the workers are doing, and wherever they are.
//
// A callsMessage to it is the achieved goals and then the desired ones, as float32s. The framesMessage that answers
// is a text, which is a workerFinding or empty, and then a float32 reward for each pair, and a byte for its ending.
type Goals struct {
	child
	startTimeout time.Duration
	message      []byte
}

// NoGoals is the error for a world that cannot give rewards for other goals. Its first line is the cause.
type NoGoals struct{ Lines []string }

func (e *NoGoals) Error() string { return strings.Join(e.Lines, "\n") }

// StartGoals makes the copy of the world, which then tries its own reward function.
func (p Python) StartGoals(ctx context.Context, c *config.Config) (*Goals, error) {
	python, err := FindPython(c.Python.Executable)
	if err != nil {
		return nil, &NoGoals{[]string{err.Error()}}
	}
	j := newJob(c, c.Worlds, 1) // its number is no other world's, in case that decides a port
	j.Goals, j.Python["state"] = true, false
	g := &Goals{
		child: child{python: python, output: p.Output, job: j, relocate: p.Relocate}, startTimeout: c.Guard.StartTimeout,
	}
	if err := g.load(ctx); err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

func (g *Goals) load(ctx context.Context) error {
	var ready reply
	err := watchdog.Start(ctx, g.startTimeout, func(ctx context.Context) error {
		err := g.start(ctx, &ready)
		_, stuck := errors.AsType[*watchdog.Stuck](err)
		if p, _ := g.current(); err != nil && !stuck && p != nil {
			return &NoGoals{[]string{"one more copy of the world could not be made", g.exitError().Error()}}
		}
		return err
	})
	if err == nil && ready.Fault != nil {
		err = &NoGoals{ready.Fault.Lines}
	} else if err == nil && ready.Refusal != nil {
		err = &NoGoals{ready.Refusal}
	}
	if err != nil {
		g.markLost()
	}
	return err
}

// Rewards is a replay.GoalRewards. Its error is a fault.
func (g *Goals) Rewards(achieved, desired, rewards []float32, terminated []bool) error {
	if _, lost := g.current(); lost {
		if err := g.load(context.Background()); err != nil {
			return finding.New(finding.Fault, "env.error", "the world for hindsight replay could not be made again", err.Error())
		}
	}
	g.message = append(g.message[:0], make([]byte, headerSize)...)
	for _, goals := range [][]float32{achieved, desired} {
		for _, value := range goals {
			g.message = binary.LittleEndian.AppendUint32(g.message, math.Float32bits(value))
		}
	}
	_ = g.link.conn.SetDeadline(time.Now().Add(goalsTimeout))
	if err := g.link.send(callsMessage, g.message); err != nil {
		return g.failure(err)
	}
	body, err := g.link.receive(framesMessage, maxMessage)
	if err != nil {
		return g.failure(err)
	}
	return g.readRewards(body, rewards, terminated)
}

func (g *Goals) readRewards(body cursor, rewards []float32, terminated []bool) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			g.markLost()
			err = finding.New(finding.Fault, "env.protocol", fmt.Sprintf("Python sent a %v: %v", errMalformed, problem))
		}
	}()
	if head := body; len(body.text()) > 0 {
		var fault workerFinding
		head.json(&fault)
		return fault.finding()
	}
	for i := range rewards {
		rewards[i] = math.Float32frombits(body.uint32())
	}
	for i := range terminated {
		terminated[i] = body.byte() != 0
	}
	return nil
}

// failure explains a process that has stopped answering.
func (g *Goals) failure(cause error) *finding.Finding {
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		stack, _ := g.Abort()
		headline := fmt.Sprintf("compute_reward had not returned after %v, in hindsight replay", goalsTimeout)
		return finding.Apart(finding.New(finding.Fault, "env.hang", headline, stack), "goals")
	}
	how, lastOutput := g.reap()
	headline := fmt.Sprintf("the Python process %s in compute_reward, in hindsight replay", how)
	return finding.Apart(finding.New(finding.Fault, "env.crash", headline, lastOutput), "goals")
}

// Close lets the world close itself, and ends the process.
func (g *Goals) Close() {
	if p, lost := g.current(); !lost {
		_ = g.link.conn.CloseWrite()
		p.Wait(closingTime)
	}
	g.close()
}
