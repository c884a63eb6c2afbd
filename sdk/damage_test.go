package sdk_test

import (
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func word(v int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(v)) }

func message(kind byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(word(len(body)), []byte{kind}, body)
}

// The game runs under the sanitisers, so a bad access in the header's parser is reported.
func TestNoDamageToTheTrainersMessagesHarmsAGame(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	const welcome, reset, step, bye, option, action, respawn, wantsState = 2, 3, 4, 7, 8, 9, 131, 138
	sound := slices.Concat(
		message(welcome, message(option, make([]byte, 8), word(4), []byte("rent0")), message(wantsState)),
		message(reset, word(1), word(2), []byte{1}),
		message(step,
			message(action, word(0), make([]byte, 16)), message(action, word(1), make([]byte, 16)),
			message(respawn, word(1))),
		message(bye, []byte{0}),
	)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	program := compileC(t, "market")
	rng := rand.New(rand.NewPCG(1, 2))
	failed := 0
	const trials = 120
	for trial := range trials {
		said := slices.Clone(sound)
		for range min(trial, 1+rng.IntN(3)) {
			said[rng.IntN(len(said))] = byte(rng.IntN([]int{12, 256}[rng.IntN(2)]))
		}
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = conn.Write(said)
				_ = conn.(*net.TCPConn).CloseWrite()
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}
		}()
		game := exec.CommandContext(t.Context(), program)
		game.Env = append(os.Environ(),
			"SUREFOOT_LAUNCHED=1", "SUREFOOT_ADDRESS="+listener.Addr().String(), "ASAN_OPTIONS=detect_leaks=0")
		out, err := game.CombinedOutput()
		status := game.ProcessState.ExitCode()
		failed += status
		untidy := strings.Count(string(out), "\n") > 3 || strings.Contains(string(out), "runtime error")
		if status != 0 && (status != 1 || trial == 0 || untidy) {
			t.Fatalf("%q gave %v:\n%s", said, err, out)
		}
	}
	if failed == 0 {
		t.Error("no damage was noticed, so it tested little")
	}
}
