package recording

import (
	"bytes"
	"compress/flate"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// A life with images is large, and one frame is much like the last. So its observations stay compressed, in memory as
// in the file: each is XORed with the one before, and is then a DEFLATE stream of its own.

func hasImages(s *schema.Schema) bool {
	return slices.ContainsFunc(s.Observation, func(f env.Field) bool { return f.Kind == env.KindImage })
}

func bytesOf(values []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

// compressors are shared, since each takes a megabyte and a world may have many lives under way.
var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // it fails only for another level
	return w
}}

// Observe adds an observation of the life's group.
func (l *Life) Observe(s *schema.Schema, obs []float32) {
	if !hasImages(s) {
		l.Obs = append(l.Obs, obs...)
		return
	}
	if l.latest == nil {
		l.latest = make([]byte, 4*len(obs))
	}
	subtle.XORBytes(l.latest, l.latest, bytesOf(obs))
	out := bytes.NewBuffer(l.compressed)
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(out)
	_, _ = w.Write(l.latest) // a buffer takes all that it is given
	_ = w.Close()
	l.compressed = out.Bytes()
	copy(l.latest, bytesOf(obs))
}

// compact gives a life whose observations are compressed, if its group has images.
func (l Life) compact(s *schema.Schema) Life {
	if hasImages(s) {
		whole := l.Obs
		l.Obs = nil
		for obs := range slices.Chunk(whole, s.Inputs.Size) {
			l.Observe(s, obs)
		}
	}
	l.latest = nil
	return l
}

// EachObservation visits the life's observations in order, until a visit fails. Each is valid only during its visit.
func (l Life) EachObservation(s *schema.Schema, visit func(step int, obs []float32) error) error {
	size := s.Inputs.Size
	if l.compressed != nil {
		return l.eachCompressed(size, visit)
	}
	for step := range l.Reward {
		if err := visit(step, l.Obs[step*size:][:size]); err != nil {
			return err
		}
	}
	return nil
}

func (l Life) eachCompressed(size int, visit func(step int, obs []float32) error) error {
	obs, change := make([]float32, size), make([]byte, 4*size)
	in := bytes.NewReader(l.compressed)
	stream := flate.NewReader(in)
	for step := range l.Reward {
		_ = stream.(flate.Resetter).Reset(in, nil) // it never fails
		if err := readWhole(stream, change); err != nil {
			return fmt.Errorf("step %d: its observation cannot be decompressed: %w", step, err)
		}
		subtle.XORBytes(bytesOf(obs), bytesOf(obs), change)
		if err := visit(step, obs); err != nil {
			return err
		}
	}
	return nil
}

// readWhole reads a stream that must be just as long as the room for it.
func readWhole(stream io.Reader, into []byte) error {
	if _, err := io.ReadFull(stream, into); err != nil {
		return err
	}
	if extra, err := stream.Read(make([]byte, 1)); extra > 0 || !errors.Is(err, io.EOF) {
		return errors.New("it does not end where the observation does")
	}
	return nil
}
