// Package recording reads and writes recorded play, from which a policy can learn by imitation.
// A file is a series of chunks with checksums, as docs/formats.md describes, so a crash loses only the last.
package recording

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// Extension is the usual ending of a recording's name.
const Extension = ".sfrec"

const (
	magic   = "SFRECORD"
	version = 1
)

// The kinds of chunk.
const (
	headerChunk = 1 + iota
	groupChunk
	lifeChunk
	compressedLifeChunk
)

var little = binary.LittleEndian

// Header says where a recording was made.
type Header struct {
	// Settings is a run's config.toml, of which those that describe the world count.
	Settings string  `json:"settings"`
	Interval float64 `json:"interval,omitempty"`
}

// Life is one agent's steps, with a row of each slice for each. Actions are in the world's units.
type Life struct {
	Group string
	// Obs may be given whole, or by [Life.Observe]. With images, it can be read only by [Life.EachObservation].
	Obs, Action, Reward []float32
	Legal               []bool
	Ending              env.Ending

	compressed []byte // takes the place of Obs
	latest     []byte // the observation that was compressed last
}

// Recording is lives that have been checked against their groups.
type Recording struct {
	Header
	Groups []*schema.Schema
	Lives  []Life
}

// Group finds one by name, or gives nil.
func (r *Recording) Group(name string) *schema.Schema {
	if i := slices.IndexFunc(r.Groups, func(s *schema.Schema) bool { return s.Name == name }); i >= 0 {
		return r.Groups[i]
	}
	return nil
}

// Declare adds a group. If there is one of its name, it must have the same spaces.
func (r *Recording) Declare(g env.Group) error {
	if err := (env.Spec{Groups: []env.Group{g}}).Validate(); err != nil {
		return err
	}
	known := r.Group(g.Name)
	if known == nil {
		r.Groups = append(r.Groups, schema.New(g))
	} else if differences := known.Differences(g); differences != nil {
		return fmt.Errorf("group %s has other spaces than were recorded before:\n%s",
			g.Name, strings.Join(differences, "\n"))
	}
	return nil
}

// Add adds a life of a group that has been declared, unless something in it cannot be learned from.
func (r *Recording) Add(l Life) error {
	s, steps := r.Group(l.Group), len(l.Reward)
	inputs, heads := s.Inputs.Size, s.Heads.Size()
	if l.Legal == nil {
		l.Legal = slices.Repeat([]bool{true}, steps*s.MaskSize)
	}
	where := fmt.Sprintf("life %d", len(r.Lives)+1)
	obsFit := l.compressed != nil || len(l.Obs) == steps*inputs
	if !obsFit || len(l.Action) != steps*heads || len(l.Legal) != steps*s.MaskSize {
		return fmt.Errorf("%s does not have %d values in each observation and %d in each action, as group %s has",
			where, inputs, heads, s.Name)
	}
	if err := l.check(s); err != nil {
		return fmt.Errorf("%s, %w", where, err)
	}
	if steps > 0 {
		r.Lives = append(r.Lives, l.compact(s))
	}
	return nil
}

// check finds the first step that cannot be learned from.
func (l Life) check(s *schema.Schema) error {
	heads := s.Heads.Size()
	return l.EachObservation(s, func(step int, obs []float32) error {
		if i := s.Unusable(obs); i >= 0 {
			value := float64(obs[i])
			problem := fmt.Sprintf("step %d: observation %s is %s", step, s.InputName(i), schema.Number(value))
			if !math.IsNaN(value) && !math.IsInf(value, 0) {
				problem += ", but " + s.Flaw(i)
			}
			return errors.New(problem)
		}
		if wrong := s.Misplayed(l.Action[step*heads:][:heads], l.Legal[step*s.MaskSize:]); wrong != "" {
			return fmt.Errorf("step %d: it took %s", step, wrong)
		}
		return nil
	})
}

// Merge adds another recording's groups and lives.
func (r *Recording) Merge(other *Recording) error {
	for _, g := range other.Groups {
		if err := r.Declare(g.Group); err != nil {
			return err
		}
	}
	r.Lives = append(r.Lives, other.Lives...)
	return nil
}

// Is reports whether a file's bytes begin as a recording's do.
func Is(raw []byte) bool { return bytes.HasPrefix(raw, []byte(magic)) }

// Damage is where a file stops being readable.
type Damage struct {
	// Intact is the length of what could be read, and Lost of the rest.
	Intact, Lost int
	// Torn means that only the last chunk is affected, as after a crash.
	Torn bool
}

// Warning says what was left out of a recording that has so many lives.
func (d *Damage) Warning(path string, lives int) *finding.Finding {
	what := "is damaged part of the way through"
	if d.Torn {
		what = "ends in the middle of a life, as after a crash"
	}
	warning := finding.New(finding.Warning, "recording.damaged", path+" "+what,
		fmt.Sprintf("Its %d whole lives before that are sound. The last %d bytes are left out.", lives, d.Lost))
	return finding.Apart(warning, path)
}

// Parse reads a file as far as it is intact. The damage is nil if that is all of it.
func Parse(raw []byte) (*Recording, *Damage, error) {
	if !Is(raw) || len(raw) < len(magic)+4 {
		return nil, nil, errors.New("it is not a recording")
	}
	if stored := little.Uint32(raw[len(magic):]); stored != version {
		return nil, nil, fmt.Errorf(
			"it has format version %d, and this Surefoot reads up to %d: use a newer Surefoot", stored, version)
	}
	r := &Recording{}
	for rest := raw[len(magic)+4:]; len(rest) > 0; {
		end := int64(len(rest)) + 1
		if len(rest) >= 4 {
			end = 4 + 1 + int64(little.Uint32(rest)) + 4
		}
		if end > int64(len(rest)) || !checksumOK(rest[:end]) {
			// A power cut may leave zeros where the last bytes were to go.
			torn := end >= int64(len(bytes.TrimRight(rest, "\x00"))) && !endsInChunk(rest[1:])
			return r, &Damage{Intact: len(raw) - len(rest), Lost: len(rest), Torn: torn}, nil
		}
		if err := r.readChunk(rest[4], rest[5:end-4]); err != nil {
			return nil, nil, err
		}
		rest = rest[end:]
	}
	return r, nil, nil
}

// endsInChunk finds an intact chunk behind a length that was damaged.
func endsInChunk(raw []byte) bool {
	for ; len(raw) >= 9; raw = raw[1:] {
		if int(little.Uint32(raw)) == len(raw)-9 && checksumOK(raw) {
			return true
		}
	}
	return false
}

func checksumOK(chunk []byte) bool {
	return crc32.ChecksumIEEE(chunk[:len(chunk)-4]) == little.Uint32(chunk[len(chunk)-4:])
}

func (r *Recording) readChunk(kind byte, body []byte) error {
	switch kind {
	case headerChunk:
		return json.Unmarshal(body, &r.Header)
	case groupChunk:
		var g env.Group
		if err := json.Unmarshal(body, &g); err != nil {
			return err
		}
		return r.Declare(g)
	case lifeChunk, compressedLifeChunk:
		return r.readLife(body, kind == compressedLifeChunk)
	}
	return nil // a later release's, which this one can do without
}

type lifeHead struct {
	Group, Steps uint32
	Ending       env.Ending
}

func (r *Recording) readLife(body []byte, compressed bool) error {
	var head lifeHead
	used, err := binary.Decode(body, little, &head)
	if err != nil || int64(head.Group) >= int64(len(r.Groups)) {
		return fmt.Errorf("life %d is of no known group", len(r.Lives)+1)
	}
	s, steps := r.Groups[head.Group], int(head.Steps)
	body = body[used:]
	inputs := s.Inputs.Size
	if compressed {
		inputs = 0
	}
	plain := steps * (4*(inputs+s.Heads.Size()+1) + s.MaskSize)
	if len(body) < plain || compressed != (len(body) > plain) {
		return fmt.Errorf("life %d has %d bytes, which is not %d steps of group %s",
			len(r.Lives)+1, len(body), steps, s.Name)
	}
	l := Life{
		Group:  s.Name,
		Obs:    make([]float32, steps*inputs),
		Action: make([]float32, steps*s.Heads.Size()),
		Reward: make([]float32, steps),
		Legal:  make([]bool, steps*s.MaskSize),
		Ending: head.Ending,
	}
	for _, part := range []any{l.Obs, l.Action, l.Reward, l.Legal} {
		used, _ = binary.Decode(body[:binary.Size(part)], little, part) // the length is known to fit
		body = body[used:]
	}
	if compressed {
		l.compressed = bytes.Clone(body)
	}
	return r.Add(l)
}

func chunk(kind byte, parts ...any) []byte {
	out := append(make([]byte, 4), kind)
	for _, part := range parts {
		out, _ = binary.Append(out, little, part) // it fails only for other types
	}
	little.PutUint32(out, uint32(len(out)-5))
	return little.AppendUint32(out, crc32.ChecksumIEEE(out))
}

func jsonChunk(kind byte, value any) []byte {
	text, _ := json.Marshal(value) // a schema has no bound that is not finite
	return chunk(kind, text)
}

func (r *Recording) opening() []byte {
	return append(little.AppendUint32([]byte(magic), version), jsonChunk(headerChunk, r.Header)...)
}

func (r *Recording) lifeChunk(l Life) []byte {
	group := slices.Index(r.Groups, r.Group(l.Group))
	head := lifeHead{Group: uint32(group), Steps: uint32(len(l.Reward)), Ending: l.Ending}
	if l = l.compact(r.Groups[group]); l.compressed != nil {
		return chunk(compressedLifeChunk, head, l.Action, l.Reward, l.Legal, l.compressed)
	}
	return chunk(lifeChunk, head, l.Obs, l.Action, l.Reward, l.Legal)
}

// Write writes a whole file.
func (r *Recording) Write(w io.Writer) error {
	opening := r.opening()
	for _, g := range r.Groups {
		opening = append(opening, jsonChunk(groupChunk, g.Group)...)
	}
	_, err := w.Write(opening)
	for i := 0; i < len(r.Lives) && err == nil; i++ {
		_, err = w.Write(r.lifeChunk(r.Lives[i]))
	}
	return err
}
