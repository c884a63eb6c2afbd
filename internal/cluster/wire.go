package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/rollout"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/train"
	"github.com/surefoot-rl/surefoot/internal/train/league"
)

// Both ends are the same build, so these messages may change freely. The exceptions are Hello.Version and Refusal, by
// which two builds find that they differ. An empty message is a heartbeat.

// learnerMessage goes from the learner to a worker.
type learnerMessage struct {
	// Job answers a Hello, and Policy a Need. Refusal rejects either.
	Job     *job
	Policy  *train.PolicySnapshot
	Refusal string
	Sample  *sampleRequest

	// In a sweep, Sweep answers a Hello, and Trial messages follow.
	Sweep *sweepSetup
	Trial *trialRequest
}

// job is the worlds that a worker is to make.
type job struct {
	// Settings is TOML, in which filesMark stands for the folder that Ray has put the files in.
	Settings      string
	First, Worlds int
}

// sampleRequest asks a worker to collect steps with the given policies.
type sampleRequest struct {
	Policies []train.PolicySnapshot
	Stage    curriculum.Stage
	Odds     league.Odds
	// Start is set in a worker's first request.
	Start *rollout.Snapshot
	Steps int64
	// Within is the time after which the worker must send whatever it has.
	Within time.Duration
}

// workerMessage goes from a worker to the learner.
type workerMessage struct {
	Hello *hello
	// Spec means that the worlds have been made.
	Spec *env.Spec
	// Need is a group that the worker has no policy for.
	Need  *neededGroup
	Chunk *chunk
	// TrialReply answers a trialRequest.
	TrialReply *trialReply

	Findings []encodedFinding
	Prints   []byte
	// Waiting is what the worker's watchdog says that it is waiting for. It is repeated in every message.
	Waiting string
	Failure *failure
}

// neededGroup is a group as its policy sees it, and as the world gives it.
type neededGroup struct{ Spaces, Whole env.Group }

func (n workerMessage) isHeartbeat() bool {
	return n.Hello == nil && n.Spec == nil && n.Need == nil && n.Chunk == nil && n.TrialReply == nil &&
		n.Failure == nil && len(n.Findings)+len(n.Prints) == 0
}

// sweepSetup applies to all of a sweep's trials.
type sweepSetup struct {
	Carried manifest
	CPUs    float64
}

// trialRequest has one field set. A trial's folder comes first, in pieces, then its sweep.Job in JSON, and then
// perhaps a request to save and stop.
type trialRequest struct {
	Archive, Job []byte
	Stop         bool
}

// trialReply has one field set. The last piece of a trial's folder is followed by From.
type trialReply struct {
	Progress, Outcome []byte // sweep's, in JSON
	Archive           []byte
	From              *remotePaths
}

// remotePaths are where a node keeps a trial's run, and the files that were sent to it.
type remotePaths struct {
	Run, Carried string
	// Incomplete means that the pieces do not make a whole folder.
	Incomplete bool
}

type hello struct {
	Version string
	Slot    int
	Node    string
}

// failure is a worker's last message.
type failure struct {
	// Either Fault or Text is set. Refused means that the text is a refusal's.
	Fault   *encodedFinding
	Text    string
	Refused bool
	// Stuck means that only the worker's process must end, and not the run.
	Stuck bool
}

// encodedFinding is a finding in JSON, since gob would lose a pointer to 0.
type encodedFinding struct {
	JSON       []byte
	Kind       string
	EpisodeLog *episodelog.Log
}

func encodeFinding(f *finding.Finding) encodedFinding {
	text, _ := json.Marshal(f)
	return encodedFinding{JSON: text, Kind: finding.Kind(f)}
}

// on gives the finding, and names its node.
func (t encodedFinding) on(node string) *finding.Finding {
	f := finding.Finding{Node: node}
	_ = json.Unmarshal(t.JSON, &f)
	return finding.From(*finding.Apart(&f, t.Kind), "It happened on node "+node+".")
}

// chunk is the experience that answers a sampleRequest.
type chunk struct {
	Steps    int64
	Spent    time.Duration
	Acting   float64 // as a share of Spent
	Groups   []groupBatch
	Results  []rollout.Result
	Counts   map[string]int64
	Measures rollout.Measures
	Worlds   rollout.Snapshot
}

// groupBatch is one group's batch.
type groupBatch struct {
	Group    string
	Lives    []rollout.Life
	Arrears  float64
	Segments []segmentHeader
	// Columns holds, for each of trajectory.Columns, the bytes of all the segments end to end.
	// The images are laid out by [stacks].
	Columns [][]byte
}

// segmentHeader is a segment without its columns.
type segmentHeader struct {
	Steps  int
	Ending env.Ending
	Life   uint64
	Age    int64
	Agent  string

	Epilogue trajectory.Epilogue
}

func pack(controller *rollout.Controller) groupBatch {
	b := groupBatch{
		Group:   controller.Name,
		Lives:   controller.Batch.Lives,
		Arrears: controller.Batch.Arrears,
		Columns: make([][]byte, len(trajectory.Columns)),
	}
	for _, s := range controller.Batch.Segments {
		header := segmentHeader{
			Steps: s.Len(), Ending: s.Ending, Life: s.Life, Age: s.Age, Agent: s.Agent, Epilogue: s.Epilogue,
		}
		b.Segments = append(b.Segments, header)
		for i, c := range trajectory.Columns {
			if i == imageColumn {
				b.Columns[i] = stacks{controller.Policy.Pipeline}.pack(b.Columns[i], c.Bytes(s))
			} else {
				b.Columns[i] = append(b.Columns[i], c.Bytes(s)...)
			}
		}
	}
	return b
}

// unpack rebuilds the segments. It refuses any whose shape is not that of the learner's group.
func (b groupBatch) unpack(controller *rollout.Controller) ([]*trajectory.Segment, error) {
	if controller == nil {
		return nil, errors.New("the learner has no such group")
	}
	shape := controller.Shape()
	images := stacks{controller.Policy.Pipeline}
	if err := b.check(shape, images); err != nil {
		return nil, err
	}
	segments := make([]*trajectory.Segment, len(b.Segments))
	for i, h := range b.Segments {
		segments[i] = &trajectory.Segment{Ending: h.Ending, Life: h.Life, Age: h.Age, Agent: h.Agent, Epilogue: h.Epilogue}
	}
	for i, c := range trajectory.Columns {
		unread := b.Columns[i]
		for j, h := range b.Segments {
			column := c.Resize(segments[j], shape, c.Rows(h.Steps, h.Ending))
			if i == imageColumn {
				unread = images.unpack(column, unread)
			} else {
				unread = unread[copy(column, unread):]
			}
		}
	}
	return segments, nil
}

// check compares each column's size with what the headers say, before any memory is taken for it.
func (b groupBatch) check(shape trajectory.Shape, images stacks) error {
	if len(b.Columns) != len(trajectory.Columns) {
		return fmt.Errorf("it has %d columns, not %d", len(b.Columns), len(trajectory.Columns))
	}
	for i, c := range trajectory.Columns {
		want := 0
		for _, h := range b.Segments {
			if h.Steps < 0 || h.Steps > math.MaxInt32 {
				return fmt.Errorf("a segment has %d steps", h.Steps)
			}
			if rows := c.Rows(h.Steps, h.Ending); i == imageColumn {
				want += images.packedBytes(rows)
			} else {
				want += rows * c.RowBytes(shape)
			}
		}
		if len(b.Columns[i]) != want {
			return fmt.Errorf("its %s column has %d bytes, not %d", c.Name, len(b.Columns[i]), want)
		}
	}
	return nil
}
