package python

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"unsafe"

	"github.com/surefoot-rl/surefoot/internal/host/lockstep"
)

// A message is a uint32 length, a byte for its kind, and that many bytes. Numbers are little-endian.
const (
	// jsonMessage is an object: the hello, the job, the spec, a refusal, or the result of closing.
	jsonMessage = 1 + iota
	// callsMessage goes to a worker. It is a uint32 count of words, the words, and then float32s.
	// The words give each call's world, and then either resetCall, the halves of the seed and
	// a last word, or a count of agents, the index of the first float of their actions, and their numbers.
	// That last word's lowest bit says whether to use the seed. The rest of it counts the words that follow,
	// which hold the episode's parameters in JSON.
	callsMessage
	// framesMessage answers it with each world's records in turn.
	framesMessage
	// pictureMessage follows that, if the job asked for pictures. It is a text that holds a picture in JSON, and
	// then RGBA bytes.
	pictureMessage
)

const resetCall = math.MaxUint32

// A record is a byte for its kind, then what is said here. A text is a uint32 length and UTF-8.
const (
	agentRecord   = 1 + iota // flags byte, uint32 agent, float64 reward; if flagged, its observation and mask
	joinRecord               // uint32 agent, its name, its group's name, its team's name or an empty text
	groupRecord              // a text: an env.Group in JSON
	findingRecord            // a text: a workerFinding in JSON. A fault ends the world's records.
	finishRecord             // a byte: the episode's env.Ending. It ends the world's records.
	spoilRecord              // uint32 agent, and a text: a workerFinding about its data
	measureRecord            // float64 value, and a text: its name
	boundRecord              // uint32: the world's host.World.Bound from now on
	askedRecord              // a text: the name of a parameter that a world has asked for
	lateRecord               // float64 reward, and a text: the name of an agent that has ended
	teamRecord               // float64 reward, and a text: the name of a team
	stateRecord              // the float32s of the spec's state
	exactRecord              // uint32 agent, uint32 field, its group's name, and a text: the field as float64s
)

// An agent record's flags. The lowest two bits are its env.Ending, and bits 5 and 6 its host.Outcome.
const (
	endingBits   = 3
	askFlag      = 4
	obsFlag      = 8
	maskFlag     = 16
	outcomeShift = 5
)

const (
	headerSize = 5
	// maxMessage bounds one answer from one worker.
	maxMessage = 1 << 30
)

var errMalformed = errors.New("malformed message")

// link is a socket that carries whole messages.
type link struct {
	conn   *net.TCPConn
	writer io.Writer
	reader *bufio.Reader
	body   []byte
	header [headerSize]byte
}

func newLink(conn *net.TCPConn) *link {
	return &link{conn: conn, writer: conn, reader: bufio.NewReaderSize(conn, 1<<16)}
}

// useLockstep readies the link for calls, as one of so many workers' links. Nothing may be unread.
func (l *link) useLockstep(workers int) {
	conn := lockstep.Wrap(l.conn, workers)
	l.writer = conn
	l.reader.Reset(conn)
}

// send writes a message whose first headerSize bytes were left for the header.
func (l *link) send(kind byte, message []byte) error {
	binary.LittleEndian.PutUint32(message, uint32(len(message)-headerSize))
	message[4] = kind
	_, err := l.writer.Write(message)
	return err
}

func (l *link) sendJSON(value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.send(jsonMessage, append(make([]byte, headerSize), body...))
}

// receive reads a message, whose body is valid until the next.
func (l *link) receive(kind byte, limit int) ([]byte, error) {
	if _, err := io.ReadFull(l.reader, l.header[:]); err != nil {
		return nil, err
	}
	size := int(binary.LittleEndian.Uint32(l.header[:]))
	if l.header[4] != kind || size > limit {
		return nil, fmt.Errorf("%w: it is of kind %d and %d bytes; the limit for kind %d is %d",
			errMalformed, l.header[4], size, kind, limit)
	}
	l.body = slices.Grow(l.body[:0], size)[:size]
	_, err := io.ReadFull(l.reader, l.body)
	return l.body, err
}

func (l *link) receiveJSON(into any, limit int) error {
	body, err := l.receive(jsonMessage, limit)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("%w: %w", errMalformed, err)
	}
	return nil
}

// cursor reads a message's body. It panics at the end of it, which readFrames turns into an error.
type cursor []byte

func (c *cursor) take(n int) []byte {
	if n > len(*c) {
		panic("it ends within a record")
	}
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) byte() byte     { return c.take(1)[0] }
func (c *cursor) uint32() uint32 { return binary.LittleEndian.Uint32(c.take(4)) }
func (c *cursor) float64() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(c.take(8)))
}
func (c *cursor) text() []byte { return c.take(int(c.uint32())) }

// floats copies bytes, since every processor that Surefoot runs on is little-endian.
func (c *cursor) floats(into []float32) {
	copy(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(into))), 4*len(into)), c.take(4*len(into)))
}

func (c *cursor) json(into any) {
	if err := json.Unmarshal(c.text(), into); err != nil {
		panic(err)
	}
}
