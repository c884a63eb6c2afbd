package train

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
	"github.com/surefoot-rl/surefoot/internal/rollout"
)

// interruptedSelection is how long an interrupted run may spend on choosing the policy to ship.
const interruptedSelection = time.Second

// trainingKey names a policy file's Training.
const trainingKey = "training"

// Training is what a policy file records of the run that made it.
type Training struct {
	// Steps is how far the run had got, and PolicySteps how far when it had these weights.
	Steps       int64 `json:"steps"`
	PolicySteps int64 `json:"policy_steps"`
	// Keep is the eval.keep under which the policy was chosen, if that was done in full.
	Keep string `json:"keep,omitempty"`
	// Evidence is why an earlier policy was chosen.
	Evidence string `json:"evidence,omitempty"`
	// LongestEpisode is the most steps that one was seen to take.
	LongestEpisode int64 `json:"longest_episode"`
}

// ReadTraining reads that from the bytes of a policy file. Version 1 has none.
func ReadTraining(raw []byte) (t Training, recorded bool) {
	err := model.ReadNote(raw, trainingKey, &t)
	return t, err == nil
}

// shipment is what is in the run's policy file.
type shipment struct {
	Training
	draws bool
}

func (t *Trainer) longestEpisode() int64 {
	return slices.Max(append([]int64{0}, t.Snapshot.Longest...))
}

// policyFile makes the file for some policies, which are the run's as they are or were.
func (t *Trainer) policyFile(e *entrant, training Training) (*safetensors.File, error) {
	var shipped []*model.Policy
	for _, g := range t.roster.list() {
		p := *g.role.Policy // the design is the newest, which knows most of the world
		if i := slices.IndexFunc(e.policies, func(q *model.Policy) bool { return q.Design.Name == p.Design.Name }); i >= 0 {
			p = *e.policies[i]
			p.Design = g.role.Policy.Design
		}
		if g.role.Learns {
			p.Design.Noise = e.noise(&p)
		}
		shipped = append(shipped, &p)
	}
	training.LongestEpisode = t.longestEpisode()
	file, err := model.NewFile(shipped)
	return file, cmp.Or(err, file.Encode(trainingKey, training))
}

// recallShipment reads what an earlier process shipped.
func (t *Trainer) recallShipment() {
	raw, _ := os.ReadFile(filepath.Join(t.dir.Path(), model.FileName))
	policies, err := model.Parse(raw)
	if err != nil {
		return
	}
	training, recorded := ReadTraining(raw)
	same := func(a, b *model.Policy) bool { return bytes.Equal(a.MarshalWeights(), b.MarshalWeights()) }
	isNewest := slices.EqualFunc(policies, t.roster.policies(), same)
	if !recorded && isNewest {
		training = Training{Steps: t.Steps, PolicySteps: t.Steps, Keep: t.config.Eval.Keep}
	}
	if training.PolicySteps == t.Steps && !isNewest { // new noise settings have changed it, so it is chosen again
		training.Keep = ""
	}
	t.shipped = shipment{training, slices.ContainsFunc(policies, func(p *model.Policy) bool { return p.Design.Noise > 0 })}
}

// chosen reports whether the policy file is to stay as it is. Either it has been chosen in full for the run as it
// stands, or the run has gone back to an older checkpoint, and has yet to catch up with it.
func (t *Trainer) chosen() bool {
	isAhead := t.shipped.Steps > t.Steps && t.Steps < t.config.Steps
	return isAhead || t.shipped.Steps == t.Steps && t.shipped.Keep == t.config.Eval.Keep
}

// comparable reports whether a higher return means a better policy. It does not if learners play one another.
func (t *Trainer) comparable() bool {
	zeroSum := slices.ContainsFunc(t.roster.list(), func(g *group) bool { return g.score.AgainstRandom != nil })
	return t.config.Opponent != SelfPlay && !t.Contest.found() && !zeroSum
}

// learnersMeet reports whether several learners may share a world with no opponent, and so may be each other's.
func (t *Trainer) learnersMeet() bool {
	groups := t.roster.list()
	return t.Opponent == nil && !t.spec().Alone && (len(groups) > 1 || groups[0].score.Many)
}

// earlier gives the candidates that may be shipped.
func (t *Trainer) earlier() []*candidate {
	if t.config.Eval.Keep == "last" || !t.comparable() || t.reachedTarget() {
		return nil
	}
	return t.candidates.Best
}

// byTraining chooses with no episode played. Whether to draw stays as it was.
func (t *Trainer) byTraining() *entrant {
	s := selection{candidates: &t.candidates, newest: &entrant{policies: t.roster.policies()}}
	e := s.winner(s.challengers(t.earlier()))
	e.draws = t.shipped.draws
	return e
}

// pack makes the policy file for an entrant. Newest is how the newest policies played, if they did.
func (t *Trainer) pack(e, newest *entrant, keep string) (*safetensors.File, error) {
	training := Training{Steps: t.Steps, PolicySteps: t.Steps, Keep: keep}
	if e.earlier != nil {
		training.PolicySteps = e.earlier.Steps
		training.Evidence = fmt.Sprintf("Around then, training's mean return was %s. At the end it was %s.",
			schema.Number(e.earlier.Returns.mean()), schema.Number(t.candidates.recent().mean()))
	}
	if e.earlier != nil && len(e.episodes) > 0 {
		ahead := differences(e, newest)
		training.Evidence += fmt.Sprintf("\nOver %v more episodes each, its mean return then led the newest policy's by %s.", ahead.Count, schema.Number(ahead.mean()))
	}
	t.shipped = shipment{training, e.draws}
	return t.policyFile(e, training)
}

// choose plays episodes to choose the policy to ship, and writes it. It follows the last checkpoint, and
// what ended the loop. If ctx ends first, training's own returns decide, and a resume chooses again.
func (t *Trainer) choose(ctx context.Context, ended error, show func()) error {
	s, limit := t.newSelection(ended)
	if s == nil {
		return nil
	}
	interrupted := ended != nil && !errors.Is(ended, ErrPaused)
	if interrupted || s.player == nil {
		ctx = context.WithoutCancel(ctx)
	}
	winner, err := t.supervised(ctx, s, limit, show)
	if errors.Is(err, rollout.ErrHalted) { // a world is slow to answer, so the policy saved with the checkpoint stands
		return ctx.Err()
	} else if err != nil {
		return err
	}
	keep := t.config.Eval.Keep
	if interrupted || ctx.Err() != nil {
		keep = ""
		winner.draws = winner.draws || len(s.newest.episodes) == 0 && t.shipped.draws
	}
	file, err := t.pack(winner, s.newest, keep)
	if err != nil {
		return err
	}
	return cmp.Or(t.dir.ReplacePolicy(model.FileName, file.Write, t.Log), ctx.Err())
}

// newSelection gives nil if there is nothing to choose. The selection has no player if no episode can be played.
// The limit is on its time, for worlds that need not repeat from a seed anyway, and is 0 for others.
func (t *Trainer) newSelection(ended error) (s *selection, limit time.Duration) {
	if results.StatusOf(ended) == results.Stopped || t.chosen() {
		return nil, 0
	}
	s = &selection{candidates: &t.candidates, newest: &entrant{policies: copyPolicies(nil, t.roster.policies())}}
	live, steps := t.Remote != nil || t.Hosts.Live, t.Steps
	if live {
		limit = 2*time.Second + time.Duration(2*selectionShare*t.Seconds*float64(time.Second))
	}
	if ended != nil && !errors.Is(ended, ErrPaused) {
		steps, limit = t.config.Steps, interruptedSelection
	}
	s.left = int64(selectionShare * float64(steps))
	length := t.candidates.recent().meanLength()
	busy := !t.loopEnded.Load() || live && limit == interruptedSelection // such worlds have been halted for good
	affordable := length > 0 && float64(s.left) >= 2*firstRound*length*t.livesPerEpisode()
	if busy || !t.comparable() || t.reachedTarget() || !affordable {
		return s, limit
	}
	if live {
		s.player = livePlayer{t, max(1, s.left/1000)}
		return s, limit
	}
	// Best actions may go round in circles for ever, so an episode is cut once it is far longer than usual.
	for _, c := range t.earlier() {
		length = max(length, c.Returns.meanLength())
	}
	longest := int64(max(float64(s.left)/(8*t.livesPerEpisode()), 6*length))
	seeded := t.newSeededPlayer(min(longest, 2*cmp.Or(t.longestEpisode(), longest)))
	s.player = seeded
	if t.learnersMeet() {
		s.headToHead = seeded.headToHead
	}
	return s, limit
}

func (t *Trainer) livesPerEpisode() float64 {
	var episodes, lives int64
	for _, count := range t.Snapshot.Counts {
		episodes += count[0]
	}
	for _, g := range t.roster.list() {
		if g.role.Learns {
			lives += g.score.Lives
		}
	}
	if t.Remote != nil || t.Hosts.Live || t.config.Endless || t.spec().Endless { // these play lives, and not episodes
		return 1
	}
	return max(1, float64(lives)/float64(max(episodes, 1)))
}

// supervised runs a selection on another goroutine, so that a stuck world is named and ctx is heeded.
// It fails only if a world does not answer. After any other trouble, the evidence so far decides.
func (t *Trainer) supervised(ctx context.Context, s *selection, limit time.Duration, show func()) (*entrant, error) {
	if s.player == nil {
		return s.winner(s.challengers(t.earlier())), nil
	}
	defer s.close()
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	done := make(chan *entrant, 1)
	go func() { done <- s.run(t.earlier()) }()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var patience <-chan time.Time
	for ending := ctx.Done(); ; {
		select {
		case winner := <-done:
			return winner, nil
		case hang := <-t.Watchdog.Stuck():
			return nil, hang.Finding
		case <-ticker.C:
			show()
		case <-ending:
			s.halt()
			ending, patience = nil, time.After(grace)
		case <-patience:
			return nil, rollout.ErrHalted
		}
	}
}

// announce says what has shipped, if that is not the newest policies with their best actions.
func (t *Trainer) announce() *results.Shipped {
	s := t.shipped
	if s.PolicySteps < s.Steps {
		command := "surefoot resume " + shell.Quote(t.dir.Path()) + " --set eval.keep=last"
		if t.Steps < t.config.Steps {
			command += fmt.Sprint(" --steps ", t.Steps)
		}
		t.Log.Add(finding.New(finding.Warning, "return.fell",
			fmt.Sprintf("the return fell, so the run ships its policy of step %s, and not its newest", humanize.Comma(s.PolicySteps)),
			s.Evidence, "A resume goes on from the newest. To ship that one: "+command))
	} else if !s.draws {
		return nil
	}
	return &results.Shipped{Steps: s.PolicySteps, Draws: s.draws}
}
