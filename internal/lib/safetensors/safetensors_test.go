package safetensors

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func sample(t testing.TB, version int) []byte {
	f := New("policy", version)
	Put(f, "w", []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	Put(f, "bytes", []byte{7})
	Put(f, "empty", []float32{})
	var out bytes.Buffer
	if f.Encode("note", `"surefoot.crc32":"00000000"`) != nil || f.Write(&out) != nil {
		t.Fatal("it cannot be written")
	}
	return out.Bytes()
}

func TestRoundTrip(t *testing.T) {
	f, err := Parse(sample(t, 1), "policy", 1)
	if err != nil {
		t.Fatal(err)
	}
	if w, err := Get[float32](f, "w", 2, 3); err != nil || !slices.Equal(w, []float32{1, 2, 3, 4, 5, 6}) {
		t.Errorf("got %v, %v", w, err)
	}
	if _, err := Get[float32](f, "w", 3, 2); err == nil {
		t.Error("a wrong shape was accepted")
	}
}

func TestEveryTearAndEveryChangedByteIsNoticed(t *testing.T) {
	raw := sample(t, 1)
	for i := range raw {
		changed := slices.Clone(raw)
		changed[i] ^= 1
		for _, bad := range [][]byte{raw[:i], changed} {
			if _, err := Parse(bad, "policy", 1); err == nil {
				t.Fatalf("damage at byte %d was not noticed", i)
			}
		}
	}
}

func TestANewerFormatIsNamed(t *testing.T) {
	if _, err := Parse(sample(t, 2), "policy", 1); err == nil || !strings.Contains(err.Error(), "newer Surefoot") {
		t.Errorf("got %v", err)
	}
}
