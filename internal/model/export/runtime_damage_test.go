package export_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
)

// load gives the runtime's verdict on each file.
func (r cppRuntime) load(t *testing.T, files [][]byte) []string {
	t.Helper()
	var stdin []byte
	for _, file := range files {
		stdin = append(binary.NativeEndian.AppendUint32(stdin, uint32(len(file))), file...)
	}
	var stderr strings.Builder
	cmd := exec.Command(string(r), "load")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	cmd.Env = append(os.Environ(), "ASAN_OPTIONS=max_allocation_size_mb=64") // no small file may ask for more
	out, err := cmd.Output()
	verdicts := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err != nil || len(verdicts) != len(files) {
		t.Fatalf("%d verdicts on %d files, and %v\n%s", len(verdicts), len(files), err, &stderr)
	}
	return verdicts
}

// withHeader changes a file's header, and mends its length and checksum, so that the change is read.
func withHeader(file []byte, change func(header string) string) []byte {
	split := 8 + binary.LittleEndian.Uint64(file)
	header := change(string(file[8:split]))
	file = slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), file[split:])
	const key = `"surefoot.crc32":"`
	if at := bytes.Index(file, []byte(key)); at >= 0 {
		copy(file[at+len(key):], "00000000")
		copy(file[at+len(key):], fmt.Sprintf("%08x", crc32.ChecksumIEEE(file)))
	}
	return file
}

func (r cppRuntime) explainsABadFile(t *testing.T) {
	sound := must(os.ReadFile(fixturePath("version2-images.safetensors")))
	replaced := func(old, replacement string) []byte {
		return withHeader(sound, func(header string) string { return strings.Replace(header, old, replacement, 1) })
	}
	flipped := slices.Clone(sound)
	flipped[len(flipped)-1] ^= 1
	notFinite := slices.Clone(sound)
	copy(notFinite[8+binary.LittleEndian.Uint64(sound):], []byte{0, 0, 0xc0, 0x7f})
	var files [][]byte
	var wanted []string
	for want, file := range map[string][]byte{
		"it ends within its header":        nil,
		"is not a policy.safetensors":      []byte("version https://git-lfs.github.com/spec/v1\n"),
		"its checksum does not match":      flipped,
		"was not written by Surefoot":      replaced("surefoot.crc32", "crc32"),
		"holds a checkpoint, not a":        replaced(`"policy"`, `"checkpoint"`),
		"format version 3":                 replaced(`"surefoot.version":"2"`, `"surefoot.version":"3"`),
		"node 4 is of a kind that needs":   replaced(`\"op\":\"relu\"`, `\"op\":\"gelu\"`),
		"tensor watcher/log_std is miss":   replaced(`"watcher/log_std"`, `"other"`),
		"holds a number that is not fin":   withHeader(notFinite, func(header string) string { return header }),
		"too large for a network":          replaced(`\"height\":7,\"width\":6`, `\"height\":2000,\"width\":2000`),
		"field tiles: it has over 1677":    replaced(`\"shape\":[2,3]`, `\"shape\":[65536,65536,65536,65536]`),
		"header has 16":                    replaced(`{"__meta`, "{"+strings.Repeat(" ", 1<<24)+`"__meta`),
		"its header is not JSON":           replaced(`{"__meta`, `{"a":`+strings.Repeat("[", 100_000)+`,"__meta`),
		"tensor ?[2J😀é/input.mean is miss": replaced(`\"watcher\"`, `\"\\u001b[2J\\ud83d\\ude00\\u00e9\"`),
	} {
		files, wanted = append(files, file), append(wanted, want)
	}
	for i, verdict := range r.load(t, files) {
		if !strings.HasPrefix(verdict, "refused: ") || !strings.Contains(verdict, wanted[i]) {
			t.Errorf("got %q; want a refusal with %q", verdict, wanted[i])
		}
	}
}

var (
	headerNumber = regexp.MustCompile(`-?\b\d+\b`)
	headerKind   = regexp.MustCompile(`\b(floats|categories|image|set|optional|discrete|binary|continuous|` +
		`linear|conv|max_pool|layer_norm|attention|gru|tanh|relu|concat|add|parameter|true|values)\b`)
	awkwardNumbers = strings.Fields("0 0 1 1 2 2 3 4 5 6 7 8 16 17 48 -1 0.5 " +
		"4096 65536 16777216 2147483647 4294967296 1e38 1e999")
)

// damage changes one number, kind, byte or stretch of a header.
func damage(header string, numbers, kinds [][]int, rng *rand.Rand) string {
	pick := func(places [][]int) (first, end int) {
		place := places[rng.IntN(len(places))]
		return min(place[0], len(header)), min(place[1], len(header))
	}
	first := rng.IntN(len(header))
	end, replacement := first+1, string([]byte{byte(rng.IntN(256))})
	switch rng.IntN(8) {
	case 0:
	case 1:
		end, replacement = min(first+rng.IntN(60), len(header)), ""
	case 2, 3:
		from, to := pick(kinds)
		replacement = header[from:to]
		first, end = pick(kinds)
	default:
		first, end = pick(numbers)
		replacement = awkwardNumbers[rng.IntN(len(awkwardNumbers))]
	}
	return header[:first] + replacement + header[end:]
}

// The runtime is under the sanitizers, and acts with every file that it accepts.
func (r cppRuntime) survivesDamage(t *testing.T) {
	fields := []env.Field{env.Floats("x", 2), env.Set("ships", 2, env.Floats("at"), env.Categories("flag", 2))}
	recurrent := design(fields, []env.Head{stick, everyChoice[1]}, compute.Tanh, 3)
	recurrent.SetHeads, recurrent.Memory = 1, 2
	bare := randomPolicy(recurrent, 1)
	bare.Design.Graph = nn.Graph{}
	recurrent.LayerNorm = true
	images := must(os.ReadFile(fixturePath("version2-images.safetensors")))

	rng := rand.New(rand.NewPCG(1, 2))
	var files [][]byte
	for _, sound := range [][]byte{images, policyBytes(randomPolicy(recurrent, 1)), policyBytes(bare)} {
		header := sound[8:][:binary.LittleEndian.Uint64(sound)]
		described, _, _ := bytes.Cut(header, []byte("surefoot.crc32"))
		kinds := headerKind.FindAllIndex(described, -1)
		for trial := range 250 {
			// Most of the numbers are in the tensors' entries, where there is less to go wrong.
			numbers := headerNumber.FindAllIndex([][]byte{header, described, described}[trial%3], -1)
			files = append(files, withHeader(sound, func(text string) string {
				for range 1 + rng.IntN(2) {
					text = damage(text, numbers, kinds, rng)
				}
				return text
			}))
		}
		files = append(files, sound[:rng.IntN(len(sound))], sound[:9])
	}
	loaded := 0
	for _, verdict := range r.load(t, files) {
		if strings.HasPrefix(verdict, "loaded: ") {
			loaded++
		}
	}
	if loaded < len(files)/20 || loaded > len(files)/2 {
		t.Errorf("%d of %d damaged files were loaded, so this tests little", loaded, len(files))
	}
}
