package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/train"
)

// Both ends are the same build, so these messages are no promise, but for a hello's Version and
// a word's Refusal, by which two builds find that they differ. An empty message is a heartbeat.

// word goes from the learner to a worker.
type word struct {
	// Job answers a hello, and Player a need. Refusal turns down either.
	Job     *job
	Player  *train.PolicySnapshot
	Refusal string
	Order   *order

	// Terms answer a hello in a sweep, and errands follow.
	Terms  *terms
	Errand *errand
}

// job is the worlds that a worker is to make.
type job struct {
	// Settings is TOML, in which carriedMark stands for the folder that Ray has put the files in.
	Settings      string
	First, Worlds int
}

// order asks for some steps by some policies.
type order struct {
	Players []train.PolicySnapshot
	// Start is in a worker's first order.
	Start *rollout.Snapshot
	Steps int64
	// Within is the time after which it is to send what it has.
	Within time.Duration
}

// news goes from a worker to the learner.
type news struct {
	Hello *hello
	// Spec means that the worlds have been made.
	Spec *env.Spec
	// Need is a group that the worker has no policy for.
	Need  *env.Group
	Chunk *chunk
	// Receipt is for an errand.
	Receipt *receipt

	Findings []told
	Prints   []byte
	// Waiting is in every message, for as long as the worker's watchdog has something to say.
	Waiting string
	Failure *failure
}

func (n news) isBeat() bool {
	return n.Hello == nil && n.Spec == nil && n.Need == nil && n.Chunk == nil && n.Receipt == nil && n.Failure == nil && len(n.Findings)+len(n.Prints) == 0
}

// terms hold for all of a sweep's trials.
type terms struct {
	Carried manifest
	CPUs    float64
}

// errand is a piece of a trial's folder, then its sweep.Job in JSON, and then perhaps a call to save and stop.
type errand struct {
	Cargo, Job []byte
	Stop       bool
}

// receipt has one of its parts. A piece of a trial's folder is followed, after the last, by From.
type receipt struct {
	Progress, Outcome []byte // sweep's, in JSON
	Cargo             []byte
	From              *whereabouts
}

// whereabouts are where a node has a trial's run and the luggage.
type whereabouts struct {
	Run, Carried string
	// Torn means that the pieces do not make a whole folder.
	Torn bool
}

type hello struct {
	Version string
	Slot    int
	Node    string
}

// failure is a worker's last message.
type failure struct {
	// Either Fault or Text is set. Refused means that the text is a refusal's.
	Fault   *told
	Text    string
	Refused bool
	// Stuck means that only the worker's process must end, and not the run.
	Stuck bool
}

// told is a finding. It is in JSON, since gob would lose a pointer to 0.
type told struct {
	JSON []byte
	Kind string
	Tape *episodelog.Log
}

func tell(f *finding.Finding) told {
	text, _ := json.Marshal(f)
	return told{JSON: text, Kind: finding.Kind(f)}
}

// on gives the finding, and names its node.
func (t told) on(node string) *finding.Finding {
	f := finding.Finding{Node: node}
	_ = json.Unmarshal(t.JSON, &f)
	return finding.From(*finding.Apart(&f, t.Kind), "It happened on node "+node+".")
}

// chunk answers an order.
type chunk struct {
	Steps   int64
	Spent   time.Duration
	Acting  float64 // as a share of Spent
	Groups  []bundle
	Counts  map[string]int64
	Numbers rollout.Measures
	Worlds  rollout.Snapshot
}

// bundle is one group's batch.
type bundle struct {
	Group    string
	Lives    []rollout.Life
	Segments []segmentHeader
	// Columns holds, for each of trajectory.Columns, the bytes of all the segments end to end.
	Columns [][]byte
}

// segmentHeader is a segment without its columns.
type segmentHeader struct {
	Steps  int
	Ending env.Ending
	Life   uint64
	Age    int64
	Agent  string
}

func pack(role *rollout.Controller) bundle {
	b := bundle{Group: role.Name, Lives: role.Batch.Lives, Columns: make([][]byte, len(trajectory.Columns))}
	for _, s := range role.Batch.Segments {
		header := segmentHeader{Steps: s.Len(), Ending: s.Ending, Life: s.Life, Age: s.Age, Agent: s.Agent}
		b.Segments = append(b.Segments, header)
		for i, c := range trajectory.Columns {
			b.Columns[i] = append(b.Columns[i], c.Bytes(s)...)
		}
	}
	return b
}

// unpack rebuilds the segments. It refuses any whose shape is not that of the learner's group.
func (b bundle) unpack(role *rollout.Controller) ([]*trajectory.Segment, error) {
	if role == nil {
		return nil, errors.New("the learner has no such group")
	}
	shape := role.Schema.Shape(role.Policy.Design.Memory)
	if err := b.check(shape); err != nil {
		return nil, err
	}
	segments := make([]*trajectory.Segment, len(b.Segments))
	for i, h := range b.Segments {
		segments[i] = &trajectory.Segment{Ending: h.Ending, Life: h.Life, Age: h.Age, Agent: h.Agent}
	}
	for i, c := range trajectory.Columns {
		unread := b.Columns[i]
		for j, h := range b.Segments {
			read := copy(c.Resize(segments[j], shape, c.Rows(h.Steps, h.Ending)), unread)
			unread = unread[read:]
		}
	}
	return segments, nil
}

// check compares each column's size with what the headers say, before any memory is taken for it.
func (b bundle) check(shape trajectory.Shape) error {
	if len(b.Columns) != len(trajectory.Columns) {
		return fmt.Errorf("it has %d columns, not %d", len(b.Columns), len(trajectory.Columns))
	}
	for i, c := range trajectory.Columns {
		want := 0
		for _, h := range b.Segments {
			if h.Steps < 0 || h.Steps > math.MaxInt32 {
				return fmt.Errorf("a segment has %d steps", h.Steps)
			}
			want += c.Rows(h.Steps, h.Ending) * c.RowBytes(shape)
		}
		if len(b.Columns[i]) != want {
			return fmt.Errorf("its %s column has %d bytes, not %d", c.Name, len(b.Columns[i]), want)
		}
	}
	return nil
}
