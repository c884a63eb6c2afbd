package godot

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

const (
	maxMessage   = 256 << 20
	closeMessage = `{"type":"close"}`
)

// bodyTime is how long the rest of a message may take, once it has begun.
const bodyTime = 30 * time.Second

// link is the connection to one game. A message is its length in 4 little-endian bytes, and then JSON.
type link struct {
	conn   net.Conn
	reader *bufio.Reader
	info   description
	spaces *spaces
	format format
	// early is the answer to a reset that no world has asked for yet, or nil.
	early *answer
	// calling is set while an answer is awaited.
	calling atomic.Bool
	// unanswered counts the methods that the agents have been told to run since the last call.
	unanswered int

	out, standardized, outline []byte
	in                         bytes.Buffer
	latest                     message
}

func newLink(conn net.Conn) *link { return &link{conn: conn, reader: bufio.NewReaderSize(conn, 1<<16)} }

// message is any that a game sends. It is valid until the next.
type message struct {
	Type              string
	Obs, Reward, Done []value
	// Info is a dictionary for each agent. Training does not need it, so any other shape is passed over.
	Info []value
	// AskedFor names the parameters that the game has asked for since its last message.
	AskedFor []value
	// whole is the message as standard JSON.
	whole value
}

type answer struct {
	message *message
	err     error
}

// description is the body of an env_info message.
type description struct {
	Observations json.RawMessage `json:"observation_space"`
	Actions      json.RawMessage `json:"action_space"`
	Agents       float64         `json:"n_agents"`
	Policies     []string        `json:"agent_policy_names"`
	// ActionRepeat is sent by surefoot_sync.gd, and not by the plugin.
	ActionRepeat float64 `json:"action_repeat"`
}

// handshake sends the protocol's version, and reads the game's agents and their spaces.
func (l *link) handshake() error {
	l.send([]byte(`{"type":"handshake","major_version":"0","minor_version":"7"}`))
	m, err := l.call([]byte(`{"type":"env_info"}`), "env_info")
	if err != nil {
		return err
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(m.whole, &l.info)); ok {
		return wrongType(m.Type, wrong.Value, wrong.Field)
	}
	l.spaces, err = readSpaces(l.info, noImages)
	return err
}

// reset sends any parameters under a key of their own, which the plugin passes over and surefoot_sync.gd reads.
func (l *link) reset(parameters map[string]any) (*message, error) {
	early := l.early
	l.early = nil
	if early != nil && (early.err != nil || len(parameters) == 0) {
		return early.message, early.err
	}
	request := []byte(`{"type":"reset"`)
	if len(parameters) > 0 {
		request = host.AppendParameters(append(request, `,"parameters":`...), parameters)
	}
	return l.call(append(request, '}'), "reset")
}

func appendMessage(out, body []byte) []byte {
	out = binary.LittleEndian.AppendUint32(out, uint32(len(body)))
	return append(out, body...)
}

// send ignores errors. The next read finds that the game has gone, and first gets whatever it sent before that.
func (l *link) send(body []byte) {
	l.out = appendMessage(l.out[:0], body)
	_, _ = l.conn.Write(l.out)
}

func (l *link) call(body []byte, due string) (*message, error) {
	l.calling.Store(true)
	defer l.calling.Store(false)
	l.send(body)
	m, err := l.read(due)
	for ; err == nil && m.Type == "call" && l.unanswered > 0; l.unanswered-- {
		m, err = l.read(due)
	}
	l.unanswered = 0
	if err == nil && m.Type != due {
		return nil, launcher.Malformedf("it sent a message of type %.60q, where %q was due", m.Type, due)
	}
	return m, err
}

// callAgents has every agent run a method, which takes no game time. The next call skips the answer.
func (l *link) callAgents(method string) {
	l.unanswered++
	l.send([]byte(`{"type":"call","method":"` + method + `"}`))
}

func (l *link) read(due string) (*message, error) {
	if err := l.receive(bodyTime); err != nil {
		return nil, err
	}
	l.standardized = standardize(l.standardized[:0], l.in.Bytes())
	m := &l.latest
	*m = message{Obs: m.Obs[:0], Reward: m.Reward[:0], Done: m.Done[:0], Info: m.Info[:0]}
	m.whole, _ = firstValue(l.standardized)
	l.outline = appendOutline(l.outline[:0], m.whole)
	if m.whole.kind() != "object" || !json.Valid(l.outline) {
		return nil, launcher.Malformedf("its %s message is not a JSON object: %.60q", due, l.in.Bytes())
	}
	for key, v := range m.whole.entries {
		want := "array"
		switch string(key) {
		case "type":
			if want = "string"; v.kind() == want {
				m.Type = string(v.text())
			}
		case "obs":
			m.Obs = slices.AppendSeq(m.Obs[:0], v.elements)
		case "reward":
			m.Reward = slices.AppendSeq(m.Reward[:0], v.elements)
		case "done":
			m.Done = slices.AppendSeq(m.Done[:0], v.elements)
		case "info":
			m.Info = slices.AppendSeq(m.Info[:0], v.elements)
			continue
		case "asked_for":
			m.AskedFor = slices.Collect(v.elements)
			continue
		default:
			continue
		}
		if v.kind() != want && v.kind() != "null" {
			return nil, wrongType(due, v.kind(), string(key))
		}
	}
	for _, obs := range m.Obs {
		if obs.kind() != "object" && obs.kind() != "null" {
			return nil, wrongType(due, obs.kind(), "obs")
		}
	}
	return m, nil
}

func wrongType(message, kind, key string) error {
	return launcher.Malformedf("its %s message has a JSON %s in %s", message, kind, key)
}

// sentNull reports whether the last message had a null, which is a NaN or what a function gives after an error.
func (l *link) sentNull() bool { return bytes.Contains(l.standardized, []byte("null")) }

func (l *link) receive(timeout time.Duration) error {
	var head [4]byte
	if _, err := io.ReadFull(l.reader, head[:]); err != nil {
		return err
	}
	size := int64(binary.LittleEndian.Uint32(head[:]))
	if size > maxMessage {
		return launcher.Malformedf("its message begins with %q, which is a length of %s; the limit is %s",
			head[:], humanize.IBytes(uint64(size)), humanize.IBytes(maxMessage))
	}
	l.in.Reset() // it grows as bytes arrive, so a false length costs no memory
	if int64(l.reader.Buffered()) < size {
		_ = l.conn.SetReadDeadline(time.Now().Add(timeout))
		defer func() { _ = l.conn.SetReadDeadline(time.Time{}) }()
	}
	got, err := io.CopyN(&l.in, l.reader, size)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return launcher.Malformedf("it sent %d bytes of a message of %d, and no more in %v", got, size, timeout)
	} else if err != nil {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// close tells the game to quit, unless it is in a call. Closing the connection makes it quit too, but the plugin
// then prints an error.
func (l *link) close() (idle bool) {
	idle = !l.calling.Load()
	if idle {
		_ = l.conn.SetWriteDeadline(time.Now().Add(launcher.GoodbyeTime))
		_, _ = l.conn.Write(appendMessage(nil, []byte(closeMessage)))
	}
	_ = l.conn.Close()
	return idle
}

// standardize makes valid JSON of the bare nan and inf that Godot writes, by turning them into the null and 1e99999
// that its later versions write. Windows has spellings of its own, such as -nan(ind) and 1.#INF.
func standardize(out, text []byte) []byte {
	for len(text) > 0 {
		var end int
		if text[0] == '"' {
			end = stringLength(text)
			out = append(out, text[:end]...)
			text = text[end:]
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

// appendOutline empties the long strings that have no escape. Those are cameras, which package json takes longer to
// validate than all the rest takes to read.
func appendOutline(out, text []byte) []byte {
	const long = 256
	copied := 0
	for at := 0; ; {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			return append(out, text[copied:]...)
		}
		start := at + quote
		at = start + stringLength(text[start:])
		if at-start > long && bytes.IndexByte(text[start:at], '\\') < 0 {
			out = append(out, text[copied:start+1]...)
			copied = at - 1
		}
	}
}

var separates = [256]bool{
	',': true, ':': true, '[': true, ']': true, '{': true, '}': true, '"': true,
	' ': true, '\t': true, '\r': true, '\n': true,
}

func standardWord(word []byte) []byte {
	bare := bytes.TrimPrefix(bytes.ToLower(bytes.TrimPrefix(word, []byte("-"))), []byte("1.#"))
	switch {
	case bytes.HasPrefix(bare, []byte("inf")) && word[0] == '-':
		return []byte("-1e99999")
	case bytes.HasPrefix(bare, []byte("inf")):
		return []byte("1e99999")
	case bytes.HasPrefix(bare, []byte("nan")),
		bytes.HasPrefix(bare, []byte("qnan")),
		bytes.HasPrefix(bare, []byte("ind")):
		return []byte("null")
	}
	return word
}
