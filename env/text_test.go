package env_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
)

func encoded(text string) map[int]float32 {
	values, counts := slices.Repeat([]float32{9}, env.TextSize), map[int]float32{}
	env.EncodeText(values, text)
	for i, v := range values {
		if v != 0 {
			counts[i] = v
		}
	}
	return counts
}

// Stored policies depend on these places. The published FNV-1a hashes of "a" and "foobar" are e40c292c and bf9cf968.
func TestEncodeTextCountsEachWordInTwoFixedPlaces(t *testing.T) {
	for text, want := range map[string]map[int]float32{
		"":           {},
		"\t\r\n":     {},
		"a":          {0x2c: 1, 0x0c: 1},
		"\tfoobar\n": {0x68: 1, 0x1c: 1},
	} {
		if got := encoded(text); !maps.Equal(got, want) {
			t.Errorf("%q gave %v; want %v", text, got, want)
		}
	}
}

func TestEncodeTextSeesOrderAndCharactersButNotSpacing(t *testing.T) {
	if maps.Equal(encoded("red key blue door"), encoded("blue key red door")) {
		t.Error("the order of the words is lost")
	}
	if !maps.Equal(encoded("go,赤鍵 2x"), encoded("go , 赤  鍵\n2x")) {
		t.Error("a character that is no ASCII letter or digit should be a word by itself")
	}
}
