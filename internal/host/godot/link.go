package godot

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

const maxMessage = 256 << 20

// restTime is how long the rest of a message may take, once it has begun.
const restTime = 30 * time.Second

// malformed is a message that breaks the protocol. Any other error of a link means that the game has gone.
type malformed string

func (m malformed) Error() string { return string(m) }

func malformedf(format string, args ...any) error { return malformed(fmt.Sprintf(format, args...)) }

func isMalformed(err error) bool {
	_, ok := errors.AsType[malformed](err)
	return ok
}

// link is the connection to one game. A message is its length in 4 little-endian bytes, and then JSON.
type link struct {
	conn net.Conn
	cast *cast
	// calling is set while an answer is awaited.
	calling atomic.Bool
	// unanswered counts the methods that the agents have been told to run since the last call.
	unanswered int

	out, tidy []byte
	in        bytes.Buffer
}

// message is any that a game sends.
type message struct {
	Type string

	Observations json.RawMessage `json:"observation_space"`
	Actions      json.RawMessage `json:"action_space"`
	Agents       float64         `json:"n_agents"`
	Policies     []string        `json:"agent_policy_names"`

	Obs          []map[string]any
	Reward, Done []any
	// Info is a dictionary for each agent. Training does not need it, so any other shape is passed over.
	Info any
}

// greet shakes hands, and learns the game's agents.
func (l *link) greet() error {
	// A game that has said its piece and gone is told by what it said, so this error can wait.
	_ = l.send([]byte(`{"type":"handshake","major_version":"0","minor_version":"7"}`))
	info, err := l.call([]byte(`{"type":"env_info"}`), "env_info")
	if err == nil {
		l.cast, err = readCast(info)
	}
	return err
}

func (l *link) send(body []byte) error {
	l.out = append(binary.LittleEndian.AppendUint32(l.out[:0], uint32(len(body))), body...)
	_, err := l.conn.Write(l.out)
	return err
}

func (l *link) call(body []byte, answer string) (*message, error) {
	l.calling.Store(true)
	defer l.calling.Store(false)
	_ = l.send(body) // reading tells as well that the game has gone
	m, err := l.read(answer)
	for ; err == nil && m.Type == "call" && l.unanswered > 0; l.unanswered-- {
		m, err = l.read(answer)
	}
	l.unanswered = 0
	if err == nil && m.Type != answer {
		return nil, malformedf("it sent a message of type %.60q, where %q was due", m.Type, answer)
	}
	return m, err
}

// tellAgents has every agent run a method, in no game time. The next call passes over the answer.
func (l *link) tellAgents(method string) {
	l.unanswered++
	_ = l.send([]byte(`{"type":"call","method":"` + method + `"}`)) // the next call finds out if the game has gone
}

func (l *link) read(answer string) (*message, error) {
	if err := l.receive(restTime); err != nil {
		return nil, err
	}
	l.tidy = standardise(l.tidy[:0], l.in.Bytes())
	decoder, m := json.NewDecoder(bytes.NewReader(l.tidy)), &message{}
	decoder.UseNumber() // Godot writes infinity as 1e99999, which a float64 refuses
	err := decoder.Decode(m)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return nil, malformedf("its %s message has a JSON %s in %s", answer, wrong.Value, wrong.Field)
	} else if err != nil {
		return nil, malformedf("its %s message is not a JSON object: %.60q", answer, l.in.Bytes())
	}
	return m, nil
}

// sentNull reports whether the last message had a null, which is a NaN or what a function gives after an error.
func (l *link) sentNull() bool { return bytes.Contains(l.tidy, []byte("null")) }

func (l *link) receive(patience time.Duration) error {
	var head [4]byte
	if _, err := io.ReadFull(l.conn, head[:]); err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(head[:]))
	if size > maxMessage {
		return malformedf("its message begins with %q, which is a length of %s; the limit is %s", head[:], humanize.IBytes(uint64(size)), humanize.IBytes(maxMessage))
	}
	l.in.Reset() // it grows with what comes, not with what is promised
	_ = l.conn.SetReadDeadline(time.Now().Add(patience))
	got, err := io.CopyN(&l.in, l.conn, size)
	_ = l.conn.SetReadDeadline(time.Time{})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return malformedf("it sent %d bytes of a message of %d, and no more in %v", got, size, patience)
	} else if err != nil {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// close tells the game to quit. Hanging up does that too, but the plugin then prints an error.
func (l *link) close() {
	if !l.calling.Load() {
		const farewell = `{"type":"close"}`
		_ = l.conn.SetWriteDeadline(time.Now().Add(time.Second))
		_, _ = l.conn.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(farewell))), farewell...))
	}
	_ = l.conn.Close()
}

// standardise makes JSON of the bare nan and inf that Godot writes, by turning them into
// the null and 1e99999 that its later versions write. Windows has spellings of its own, such as -nan(ind) and 1.#INF.
func standardise(out, text []byte) []byte {
	for len(text) > 0 {
		end := 1
		if text[0] == '"' {
			for ; end < len(text) && text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
			end = min(end+1, len(text))
			out, text = append(out, text[:end]...), text[end:]
			continue
		}
		odd := false
		for end = 0; end < len(text) && !separates[text[end]]; end++ {
			odd = odd || text[end]|0x20 == 'n'
		}
		word := text[:max(end, 1)]
		text = text[len(word):]
		if odd {
			word = standardWord(word)
		}
		out = append(out, word...)
	}
	return out
}

var separates = [256]bool{',': true, ':': true, '[': true, ']': true, '{': true, '}': true, '"': true, ' ': true, '\t': true, '\r': true, '\n': true}

func standardWord(word []byte) []byte {
	bare := bytes.TrimPrefix(bytes.ToLower(bytes.TrimPrefix(word, []byte("-"))), []byte("1.#"))
	switch {
	case bytes.HasPrefix(bare, []byte("inf")) && word[0] == '-':
		return []byte("-1e99999")
	case bytes.HasPrefix(bare, []byte("inf")):
		return []byte("1e99999")
	case bytes.HasPrefix(bare, []byte("nan")), bytes.HasPrefix(bare, []byte("qnan")), bytes.HasPrefix(bare, []byte("ind")):
		return []byte("null")
	}
	return word
}
