package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// unitySettings are those of a demonstration, which was played in the editor.
const unitySettings = "environment = 'unity:'\n"

// A record of a few bytes may stand for a large image, or a large mask. So these bound what a whole file stands for.
const maxDemoObservations, maxDemoMasks = 16 << 30, 1 << 30

// ParseUnity reads a .demo file of Unity ML-Agents.
func ParseUnity(ctx context.Context, raw []byte) (*Recording, error) {
	demo, err := mlagents.OpenDemo(raw)
	if err != nil {
		return nil, err
	}
	if demo.Records < 2 {
		return nil, errors.New("it has no steps, which happens if the editor quits before Play is stopped")
	}
	reader := demoReader{recording: &Recording{Header: Header{Settings: unitySettings}}}
	for i := range demo.Records {
		record, err := demo.Next()
		if err == nil && i == 0 {
			err = reader.declare(demo, &record.AgentInfo)
		}
		if err == nil {
			err = cmp.Or(ctx.Err(), reader.read(&record))
		}
		if err != nil {
			return nil, fmt.Errorf("record %d of %d: %w", i+1, demo.Records, err)
		}
	}
	return reader.recording, reader.endLife(env.Dropped)
}

// demoReader makes a step of each record's observation and mask, with the next record's action and reward.
type demoReader struct {
	recording *Recording
	decoder   mlagents.Decoder
	schema    *schema.Schema
	actions   mlagents.ActionSpec
	life      Life

	asked bool // obs and legal await their action
	obs   []float32
	legal []bool
}

func (r *demoReader) declare(demo *mlagents.Demo, first *mlagents.AgentInfo) error {
	g, err := r.decoder.Describe(demo.Brain, first)
	if err != nil {
		return err
	}
	if err := r.recording.Declare(g); err != nil {
		return err
	}
	r.schema, r.actions = r.recording.Group(g.Name), demo.Brain.Actions
	records := uint64(demo.Records)
	observations, masks := records*uint64(4*r.schema.Inputs.Size), records*uint64(r.schema.MaskSize)
	if observations > maxDemoObservations || masks > maxDemoMasks {
		return fmt.Errorf("the records come to %s of observations and %s of masks, and a file's limits are %s and %s",
			humanize.IBytes(observations), humanize.IBytes(masks),
			humanize.IBytes(maxDemoObservations), humanize.IBytes(maxDemoMasks))
	}
	r.obs, r.legal = make([]float32, r.schema.Inputs.Size), make([]bool, r.schema.MaskSize)
	return nil
}

func (r *demoReader) read(record *mlagents.DemoRecord) error {
	if r.asked {
		if want := r.schema.Heads.Size(); len(record.Action) != want {
			return fmt.Errorf("its action has %d values, and its behaviour's have %d", len(record.Action), want)
		}
		r.allow(record.Action[r.actions.Continuous:])
		r.life.Observe(r.schema, r.obs)
		r.life.Legal = append(r.life.Legal, r.legal...)
		r.life.Action = append(r.life.Action, record.Action...)
		r.life.Reward = append(r.life.Reward, record.Reward+record.GroupReward)
	}
	r.asked = !record.Done
	switch {
	case record.Done && record.Interrupted:
		return r.endLife(env.Truncated)
	case record.Done:
		return r.endLife(env.Terminated)
	}
	clear(r.obs)
	if err := r.decoder.Fill(r.obs, r.schema.Observation, &record.AgentInfo); err != nil {
		return err
	}
	for i := range r.legal {
		r.legal[i] = true
	}
	if !record.FillMask(r.legal) {
		return fmt.Errorf("its action mask does not have %d entries", len(r.legal))
	}
	return nil
}

// allow takes the chosen options out of the mask. Unity does not apply it to a person's choices, and carried them out.
func (r *demoReader) allow(choices []float32) {
	legal := r.legal
	for i, size := range r.actions.Branches {
		if choice := choices[i]; choice >= 0 && choice < float32(size) {
			legal[int(choice)] = true
		}
		legal = legal[size:]
	}
}

func (r *demoReader) endLife(why env.Ending) error {
	life := r.life
	r.life = Life{}
	life.Group, life.Ending = r.schema.Name, why
	return r.recording.Add(life)
}
