package export_test

import (
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestCEncodesTextAsGoDoes(t *testing.T) {
	t.Parallel()
	_, header := write(t, randomPolicy(designs()["clamped"], 1), export.Options{Format: export.C, FileName: "brain.h"})
	program := compile(t, asCPP, slices.Concat(sanitizers, []string{"-I", filepath.Dir(header), save(t, "text.c", []byte(`
#include <stdio.h>
#include "brain.h"
int main(int argc, char **argv) {
    static char texts[1 << 16];
    float values[128];
    const size_t size = fread(texts, 1, sizeof texts - 1, fopen(argv[argc - 1], "rb"));
    for (const char *text = texts; text < texts + size; text += strlen(text) + 1) {
        brain_encode_text(values, text);
        for (int i = 0; i < 128; i++) putchar('0' + (int)values[i]);
    }
}
`))})...)
	texts := []string{
		"", "get to the green goal", " Go\tLEFT,then 2x\r\n", "赤い鍵 öffne 🚪\u00a0\ufffd",
		"\xed\xa0\x80\xc0\x80\xf4\x90\x80\x80\xe8\xb5",
	}
	const pieces = "aZ9 \n_\x7f\x80\x90\xa0\xbf\xc2\xe0\xed\xf0\xf4\xff"
	rng := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text := make([]byte, 8)
		for i := range text {
			text[i] = pieces[rng.IntN(len(pieces))]
		}
		texts = append(texts, string(text))
	}
	got := must(exec.Command(program, save(t, "texts", []byte(strings.Join(texts, "\x00")))).Output())
	want := make([]float32, env.TextSize)
	for i, text := range texts {
		env.EncodeText(want, text)
		same := func(digit byte, count float32) bool { return float32(digit-'0') == count }
		if !slices.EqualFunc(got[i*env.TextSize:][:env.TextSize], want, same) {
			t.Fatalf("%q is encoded otherwise", text)
		}
	}
}

// The script follows the input's description, and takes its pattern from it.
func TestAGraphSaysHowToEncodeItsText(t *testing.T) {
	t.Parallel()
	const text, script = "Go left, 赤い鍵 öffne 🚪", `
import re, sys, onnx
said = onnx.load(sys.argv[1]).graph.input[0].doc_string
assert "FNV-1a" in said and "at h % 128 and at (h >> 16) % 128" in said, said
words, counts = re.findall(re.search("match (.*?);", said)[1], sys.stdin.buffer.read().decode()), [0] * 128
for token in words + [" ".join(pair) for pair in zip(words, words[1:])]:
    h = 2166136261
    for byte in token.encode():
        h = (h ^ byte) * 16777619 % 2**32
    counts[h % 128] += 1
    counts[(h >> 16) % 128] += 1
sys.stdout.buffer.write(bytes(counts))`
	_, path := write(t, randomPolicy(designs()["clamped"], 1), export.Options{Format: export.ONNX, FileName: "p.onnx"})
	cmd := exec.Command(testutil.Python(t), "-c", script, path)
	cmd.Stdin = strings.NewReader(text)
	got, err := cmd.CombinedOutput()
	want := make([]float32, env.TextSize)
	env.EncodeText(want, text)
	if !slices.EqualFunc(got, want, func(a byte, b float32) bool { return float32(a) == b }) {
		t.Errorf("%v\n%q", err, got)
	}
}
