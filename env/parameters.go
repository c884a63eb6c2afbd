package env

import (
	"fmt"
	"math"
	"slices"
)

// maxAskedFor bounds the names that are remembered, which a careless world may make up without end.
const maxAskedFor = 1024

// Parameters are the values that the parameters.NAME settings have in one episode. They are drawn before
// its Reset, and stay the same until the next.
//
// Each method gives otherwise for a name that the run has not set. It panics if the value is of another
// type, and the trainer reports that as a fault.
type Parameters struct {
	values   map[string]any
	askedFor []string
}

// Parameterized is a [Solo] that reads parameters. An [Env] gets them from [Frame.Parameters].
type Parameterized interface {
	// SetParameters is called before each Reset. If the world is a [Saver], it must save what it takes from them.
	SetParameters(p *Parameters) error
}

// Parameters gives those of the episode.
func (f *Frame) Parameters() *Parameters { return &f.parameters }

// Float reads a number.
func (p *Parameters) Float(name string, otherwise float64) float64 {
	switch v := p.lookup(name, otherwise).(type) {
	case float64:
		return v
	case int:
		return float64(v)
	}
	panic(p.wrongType(name, "a number"))
}

// Int reads a whole number.
func (p *Parameters) Int(name string, otherwise int) int {
	switch v := p.lookup(name, otherwise).(type) {
	case int:
		return v
	case float64:
		if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return int(v)
		}
	}
	panic(p.wrongType(name, "a whole number; to draw those, write { integers = [LOW, HIGH] }"))
}

// Bool reads true or false.
func (p *Parameters) Bool(name string, otherwise bool) bool {
	v, ok := p.lookup(name, otherwise).(bool)
	if !ok {
		panic(p.wrongType(name, "true or false"))
	}
	return v
}

// Text reads text.
func (p *Parameters) Text(name, otherwise string) string {
	v, ok := p.lookup(name, otherwise).(string)
	if !ok {
		panic(p.wrongType(name, "text"))
	}
	return v
}

func (p *Parameters) lookup(name string, otherwise any) any {
	p.note(name)
	if v, set := p.values[name]; set {
		return v
	}
	return otherwise
}

func (p *Parameters) note(name string) {
	if at, known := slices.BinarySearch(p.askedFor, name); !known && len(p.askedFor) < maxAskedFor {
		p.askedFor = slices.Insert(p.askedFor, at, name)
	}
}

func (p *Parameters) wrongType(name, wanted string) error {
	return fmt.Errorf("env: parameters.%s is %#v, and the world needs %s", name, p.values[name], wanted)
}

// SetParameters gives the next episode its parameters. Each is an int, a float64, a bool or a string.
// Save leaves them out, so set them again after Load.
func (d *Driver) SetParameters(values map[string]any) { d.frame.parameters.values = values }

// Parameters gives what SetParameters was given.
func (d *Driver) Parameters() map[string]any { return d.frame.parameters.values }

// AskedFor lists, in order, every parameter that the world has asked for, whether or not it was set.
func (d *Driver) AskedFor() []string { return d.frame.parameters.askedFor }

// NoteAskedFor adds to that list, for a world that reads its parameters in another process.
func (d *Driver) NoteAskedFor(name string) { d.frame.parameters.note(name) }
