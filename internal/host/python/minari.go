package python

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
)

// dataset is the worker's first answer. An episode follows for each that it counts.
type dataset struct {
	reply
	Group    env.Group
	Origin   *origin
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

// ReadDataset has Minari read a dataset, which is named by its id or its folder. Nothing is downloaded.
// The recording's settings describe the dataset's own environment, unless c names one.
func ReadDataset(ctx context.Context, c *config.Config, name string, log *finding.Log) (*recording.Recording, error) {
	d, lives, err := fetchDataset(ctx, c, name)
	if err != nil {
		return nil, err
	}
	r := &recording.Recording{}
	if r.Settings, err = d.Origin.settings(); err != nil {
		return nil, err
	}
	if err := r.Declare(d.Group); err != nil {
		return nil, err
	}
	unmasked := false
	if ignored := forbiddenActions(r.Groups[0], lives); ignored > 0 {
		unmasked = true
		r.Settings += `python.mask = "none"` + "\n"
		log.Add(finding.New(finding.Warning, "mask.ignored",
			fmt.Sprintf("the mask in %s forbids %d of the actions that were taken, so it is only advice", name, ignored),
			"The clone learns, and is scored, without a mask. To say so yourself: --set python.mask=none"))
	}
	for _, life := range lives {
		if unmasked {
			life.Legal = nil
		}
		if err := r.Add(life); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func fetchDataset(ctx context.Context, c *config.Config, name string) (d dataset, lives []recording.Life, err error) {
	python, err := FindPython(c.Python.Executable)
	if err != nil {
		return d, nil, err
	}
	request := struct {
		job
		Minari string `json:"minari"`
	}{newJob(c, 0, 0), name}
	reader := &child{python: python, output: io.Discard, job: request}
	defer reader.close()
	explain := func(err error) error {
		if p, _ := reader.current(); p == nil || ctx.Err() != nil {
			return err
		}
		return reader.exitError()
	}
	if err := reader.start(ctx, &d); err != nil {
		return d, nil, explain(err)
	}
	err = d.problem()
	for len(lives) < d.Episodes && err == nil {
		var e episode
		if err := reader.link.receiveJSON(&e, maxMessage); err != nil {
			return d, nil, explain(err)
		}
		lives = append(lives, recording.Life{
			Group: d.Group.Name, Obs: decode[float32](e.Obs), Action: decode[float32](e.Action),
			Reward: decode[float32](e.Reward), Legal: decode[bool](e.Legal), Ending: e.Ending,
		})
		err = cmp.Or(ctx.Err(), e.problem())
	}
	return d, lives, err
}

// forbiddenActions counts those that nothing but their masks forbid.
func forbiddenActions(s *schema.Schema, lives []recording.Life) (count int) {
	heads := s.Heads.Size()
	anything := slices.Repeat([]bool{true}, s.MaskSize)
	for _, life := range lives {
		for step := 0; (step+1)*heads <= len(life.Action) && (step+1)*s.MaskSize <= len(life.Legal); step++ {
			action := life.Action[step*heads:][:heads]
			if s.Forbidden(action, life.Legal[step*s.MaskSize:]) != "" && s.Forbidden(action, anything) == "" {
				count++
			}
		}
	}
	return count
}

// origin is the environment that a dataset was made in.
type origin struct {
	Environment string
	Env         json.RawMessage
	Wrappers    []string
}

// settings writes it as TOML.
func (o *origin) settings() (string, error) {
	if o == nil {
		return "", nil
	}
	arguments, err := decodeTree(o.Env)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintf("environment = %s\nenv = %s\n", config.Format(o.Environment), config.Format(typed(arguments)))
	if len(o.Wrappers) > 0 {
		text += "python.wrappers = " + config.Format(o.Wrappers) + "\n"
	}
	return text, nil
}

// typed gives JSON's numbers the types that they had in Python. It undoes markFloats too.
func typed(value any) any {
	switch v := value.(type) {
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return whole
		}
		number, _ := v.Float64()
		return number
	case []any:
		for i := range v {
			v[i] = typed(v[i])
		}
	case map[string]any:
		if text, ok := v["$float"].(string); ok {
			return typed(json.Number(text))
		}
		for key := range v {
			v[key] = typed(v[key])
		}
	}
	return value
}

// decode gives nil for no bytes.
func decode[T float32 | bool](raw []byte) (values []T) {
	if len(raw) > 0 {
		values = make([]T, len(raw)/binary.Size(*new(T)))
		_, _ = binary.Decode(raw, binary.LittleEndian, values)
	}
	return values
}
