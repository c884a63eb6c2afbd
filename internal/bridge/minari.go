package bridge

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/config"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/recording"
)

// dataset is the worker's first answer. An episode follows for each that it counts.
type dataset struct {
	reply
	Group    env.Group
	Settings string
	Episodes int
}

// episode has float32s as bytes, and a byte for each entry of a mask.
type episode struct {
	reply
	Obs, Action, Reward, Legal []byte
	Ending                     env.Ending
}

func (r reply) problem() error {
	if r.Fault != nil {
		r.Refusal = r.Fault.Lines
	}
	if r.Refusal == nil {
		return nil
	}
	return finding.Refuse(r.Refusal[0], r.Refusal[1:]...)
}

// ReadMinari has Minari read a dataset, which is named by its id or its folder. Nothing is downloaded.
func ReadMinari(ctx context.Context, c *config.Config, name string, output io.Writer) (*recording.Recording, error) {
	python, err := FindPython(c.Python.Executable)
	if err != nil {
		return nil, err
	}
	reader := &child{python: python, output: output, job: map[string]any{"minari": name, "python": newJob(c, 0, 0).Python}}
	defer reader.close()
	died := func(err error) error {
		if p, _ := reader.current(); p == nil || ctx.Err() != nil {
			return err
		}
		return reader.died()
	}
	var d dataset
	if err := reader.start(ctx, &d); err != nil {
		return nil, died(err)
	} else if err := d.problem(); err != nil {
		return nil, err
	}
	r := &recording.Recording{Header: recording.Header{Settings: d.Settings}}
	err = r.Declare(d.Group)
	for i := 0; i < d.Episodes && err == nil; i++ {
		var e episode
		if err = reader.link.receiveJSON(&e, maxMessage); err != nil {
			return nil, died(err)
		} else if err = e.problem(); err == nil {
			err = r.Add(recording.Life{
				Group: d.Group.Name, Obs: decode[float32](e.Obs), Action: decode[float32](e.Action), Reward: decode[float32](e.Reward),
				Legal: decode[bool](e.Legal), Ending: e.Ending,
			})
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return r, err
}

// decode gives nil for no bytes.
func decode[T float32 | bool](raw []byte) (values []T) {
	if len(raw) > 0 {
		values = make([]T, len(raw)/binary.Size(*new(T)))
		_, _ = binary.Decode(raw, binary.LittleEndian, values)
	}
	return values
}
