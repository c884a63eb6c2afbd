package recording

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func sample(t testing.TB) *Recording {
	r := &Recording{Header: Header{Settings: "environment = 'x'", Interval: 0.1}}
	err := r.Declare(env.Group{
		Name:        "g",
		Observation: []env.Field{env.Set("s", 2, env.Categories("c", 3))},
		Action:      []env.Head{env.Binary("b"), env.Continuous("r", 0, 5)},
	})
	for range 3 {
		if err == nil {
			err = r.Add(Life{
				Group:  "g",
				Obs:    []float32{1, 2, 0, 0, 0, 0},
				Action: []float32{1, 4, 0, 9},
				Reward: []float32{1, 2},
				Ending: env.Truncated,
			})
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func written(r *Recording) []byte {
	var file bytes.Buffer
	_ = r.Write(&file)
	return file.Bytes()
}

func TestAFileCutAnywhereKeepsItsWholeLives(t *testing.T) {
	r := sample(t)
	file, each := written(r), len(r.lifeChunk(r.Lives[0]))
	for size := len(magic) + 4; size <= len(file); size++ {
		got, damage, err := Parse(file[:size])
		want := max(0, 3-(len(file)-size+each-1)/each)
		if err != nil || len(got.Lives) != want || damage != nil && !damage.Torn ||
			want > 0 && !reflect.DeepEqual(got.Lives, r.Lives[:want]) {
			t.Fatalf("cut to %d bytes, it gives %+v, %+v, %v", size, got, damage, err)
		}
	}
	for at := len(magic) + 4; at < len(file)-each; at++ {
		changed := bytes.Clone(file)
		changed[at] ^= 0x40
		if _, damage, err := Parse(changed); err != nil || damage == nil || damage.Torn {
			t.Fatalf("a change to byte %d gives %+v, %v; it must not pass for a crash", at, damage, err)
		}
	}
}

// FuzzChunk gives each chunk a true checksum, so that the parser reads on past that.
func FuzzChunk(f *testing.F) {
	r := sample(f)
	life := r.lifeChunk(r.Lives[0])
	f.Add(byte(lifeChunk), life[5:len(life)-4])
	f.Add(byte(groupChunk), []byte(`{"name":"h","observation":[{"name":"x","kind":"floats"}],`+
		`"action":[{"name":"y","kind":"binary"}]}`))
	f.Fuzz(func(t *testing.T, kind byte, body []byte) {
		got, _, err := Parse(append(written(r), chunk(kind, body)...))
		if err != nil {
			return
		}
		if again, damage, err := Parse(written(got)); err != nil || damage != nil || len(again.Lives) != len(got.Lives) {
			t.Errorf("what was read cannot be written and read again: %v, %v", damage, err)
		}
	})
}

func FuzzGodot(f *testing.F) {
	f.Add([]byte("[[[[1,2,0],[0,0,0]],[[1,3.5]]]]"))
	g := sample(f).Groups[0].Group
	f.Fuzz(func(t *testing.T, text []byte) {
		if r, err := ParseGodot(text, g); err == nil {
			if _, _, err := Parse(written(r)); err != nil {
				t.Error(err)
			}
		}
	})
}
