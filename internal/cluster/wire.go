package cluster

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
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

// bundle is one group's harvest. The numbers of all its stretches follow one another.
type bundle struct {
	Group         string
	Lives         []rollout.Life
	Stretches     []outline
	Floats, Masks []byte
}

// outline is a stretch, with the lengths of its slices in place of them.
type outline struct {
	Floats [5]int
	Masks  int
	Ending env.Ending
	Life   uint64
	Age    int64
	Agent  string
}

func floatsOf(s *trajectory.Segment) [5]*[]float32 {
	return [5]*[]float32{&s.Obs, &s.Memory, &s.Action, &s.LogProb, &s.Reward}
}

func pack(role *rollout.Controller) bundle {
	b := bundle{Group: role.Name, Lives: role.Batch.Lives}
	for _, s := range role.Batch.Segments {
		o := outline{Masks: len(s.Mask), Ending: s.Ending, Life: s.Life, Age: s.Age, Agent: s.Agent}
		for i, floats := range floatsOf(s) {
			o.Floats[i] = len(*floats)
			b.Floats, _ = binary.Append(b.Floats, binary.LittleEndian, *floats)
		}
		b.Masks, _ = binary.Append(b.Masks, binary.LittleEndian, s.Mask)
		b.Stretches = append(b.Stretches, o)
	}
	return b
}

// unpack refuses stretches that have not the shape of the role's own.
func (b bundle) unpack(role *rollout.Controller) (stretches []*trajectory.Segment, err error) {
	if role == nil {
		return nil, errors.New("the learner has no such group")
	}
	floats, masks := make([]float32, len(b.Floats)/4), make([]uint32, len(b.Masks)/4)
	_, _ = binary.Decode(b.Floats, binary.LittleEndian, floats)
	_, _ = binary.Decode(b.Masks, binary.LittleEndian, masks)
	for _, o := range b.Stretches {
		s := &trajectory.Segment{Ending: o.Ending, Life: o.Life, Age: o.Age, Agent: o.Agent}
		for i, into := range floatsOf(s) {
			err = errors.Join(err, cut(into, &floats, o.Floats[i]))
		}
		if err = errors.Join(err, cut(&s.Mask, &masks, o.Masks)); err != nil {
			return nil, err
		} else if !fits(s, role) {
			return nil, fmt.Errorf("a stretch of %d steps has the lengths %v and %d", s.Len(), o.Floats, o.Masks)
		}
		stretches = append(stretches, s)
	}
	return stretches, nil
}

func fits(s *trajectory.Segment, role *rollout.Controller) bool {
	steps, rows, heads := s.Len(), s.Len()+1, role.Schema.Heads
	if s.Ending == env.Terminated {
		rows--
	}
	return len(s.Obs) == rows*role.Schema.Inputs.Size && len(s.Mask) == rows*heads.MaskWords() && len(s.Memory) == rows*role.Policy.Design.Memory &&
		len(s.Action) == steps*heads.Size() && len(s.LogProb) == steps
}

func cut[T any](into, from *[]T, n int) error {
	if n < 0 || n > len(*from) {
		return fmt.Errorf("a stretch has %d numbers, of the %d that are left", n, len(*from))
	}
	*into, *from = (*from)[:n:n], (*from)[n:]
	return nil
}
