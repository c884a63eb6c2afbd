package guard

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// The codes of the warnings about a camera.
const (
	ImageBlank  = "image.blank"
	ImageFrozen = "image.frozen"
	ImageScale  = "image.scale"
)

// Patience is how long a camera must look wrong, in every observation, before that is worth a warning.
// A title screen or a dark stretch is only a part of a life, so the measure is lives.
type Patience struct {
	// It must be so many of the worlds' steps, and so many times the length of a life.
	steps, lives int64
	// If lives are long, so many steps will do.
	longSteps int64
}

var (
	// Usual is the patience in the course of a run.
	Usual = Patience{steps: 200, lives: 3, longSteps: 3000}
	// AtLast is that as a run or a check ends.
	AtLast = Patience{steps: 50, lives: 2, longSteps: 1000}
	// None is for the replay of one episode.
	None = Patience{}
)

const (
	// A camera that has worked gets this many times the patience.
	workedPatience = 5
	// Once nothing looks wrong, this many observations go by unexamined.
	restLength = 200
	// A short life may well see one thing throughout.
	shortLife = 30
)

// Cameras follows one group's pictures, in the worlds of one thread, to find one that is blank, frozen or too dark.
// It examines every observation only while something looks wrong.
type Cameras struct {
	pipeline *preprocess.Pipeline
	cameras  []camera
	// still is the observations that were the same as their life's last, in every field.
	still     streak
	hasMoved  bool
	livesGoOn bool // some life has had a second observation

	resting int
	round   int64 // counts the rests
	scratch preprocess.Scratch
}

type camera struct {
	*preprocess.Source
	checksum uint32
	// same is the observations that have had that checksum, whoever's they were. flat is their colour, if they have one.
	same streak
	flat string
	// dim is those with no value over 1.
	dim streak

	hasChanged, wasBright bool
	// warning stands until it is disproved, and is then withdrawn. One about a camera that had worked is final.
	warning, withdrawn *finding.Finding
	final              bool
	sameInEveryLife    bool // that is why it is called frozen
}

// streak is observations in a row that had something in common.
type streak struct{ firstStep, lastStep, observations, births int64 }

func (s *streak) add(step int64, birth bool) {
	if s.observations == 0 {
		s.firstStep = step
	}
	s.lastStep = step
	s.observations++
	if birth {
		s.births++
	}
}

func (s streak) steps() int64 { return s.lastStep - s.firstStep }

// outlived reports whether the streak has lasted for several lives.
func (s streak) outlived(p Patience) bool {
	const minBirthsPerLife = 2
	return s.observations > 0 && s.steps() >= p.steps && s.births >= minBirthsPerLife*p.lives &&
		s.births*s.steps() >= p.lives*s.observations
}

func (s streak) lasted(p Patience) bool {
	return s.outlived(p) || s.observations > 0 && s.steps() >= p.longSteps
}

func (p Patience) after(hasWorked bool) Patience {
	if !hasWorked {
		return p
	}
	return Patience{workedPatience * p.steps, workedPatience * p.lives, workedPatience * p.longSteps}
}

// Glimpse is what Cameras needs to remember of one life.
type Glimpse struct {
	round, age int64
	digest     uint64
}

// NewCameras follows those of a pipeline's images that are not small grids. A grid may well be empty, or fixed.
func NewCameras(p *preprocess.Pipeline) *Cameras {
	c := &Cameras{pipeline: p, round: 1}
	for i := range p.Sources {
		if s := &p.Sources[i]; s.Of.Kind == env.KindImage || preprocess.IsPicture(s.Of, s.Image) {
			c.cameras = append(c.cameras, camera{Source: s})
		}
	}
	return c
}

// Look takes in a life's next observation, which is usable. Step counts those of the thread's worlds.
// It returns true if Judge is worth calling.
func (c *Cameras) Look(obs []float32, life *Glimpse, step int64) bool {
	life.age++
	if c.resting > 0 {
		c.resting--
		return false
	}
	if len(c.cameras) == 0 {
		return false
	}
	isBirth, suspect := life.age == 1, false
	digest := uint64(checksum(c.pipeline.Rest(obs, &c.scratch)))
	for i := range c.pipeline.Sources {
		s := &c.pipeline.Sources[i]
		values := obs[s.At:][:s.Of.Size()]
		sum := checksum(values)
		digest = (digest ^ uint64(sum)) * prime
		if n := slices.IndexFunc(c.cameras, func(k camera) bool { return k.Source == s }); n >= 0 {
			suspect = c.cameras[n].look(values, sum, step, isBirth) || suspect
		}
	}
	seenLast, moved := life.round == c.round, life.digest != digest
	life.round, life.digest = c.round, digest
	switch {
	case seenLast && moved:
		c.still, c.hasMoved = streak{}, true
		for i := range c.cameras {
			c.cameras[i].retract(ImageFrozen, !c.cameras[i].sameInEveryLife)
		}
		if !suspect {
			c.rest()
		}
	case seenLast && life.age > shortLife:
		c.still.add(step, life.age == shortLife+1)
	}
	c.livesGoOn = c.livesGoOn || !isBirth
	return c.resting == 0 && (!isBirth || !c.livesGoOn) // a report of a lone observation would show little
}

func (c *Cameras) rest() {
	c.resting = restLength
	c.round++
}

// look returns true if the picture adds to a streak.
func (k *camera) look(values []float32, sum uint32, step int64, isBirth bool) bool {
	if k.same.observations == 0 || sum != k.checksum {
		k.hasChanged = k.same.observations > 0
		k.checksum, k.same, k.flat = sum, streak{}, k.flatColour(values)
		k.retract(ImageBlank, k.hasChanged)
		k.retract(ImageFrozen, k.hasChanged && k.sameInEveryLife)
	}
	k.same.add(step, isBirth)
	if !k.wasBright {
		k.wasBright = k.isBright(values)
		k.retract(ImageScale, k.wasBright)
		k.dim.add(step, isBirth)
	}
	return k.same.observations > 1 || !k.wasBright
}

// retract withdraws a warning of that code, if it has been disproved.
func (k *camera) retract(code string, disproved bool) {
	if disproved && !k.final && k.warning != nil && k.warning.Code == code {
		k.warning, k.withdrawn = nil, k.warning
	}
}

// isBright reports whether a picture shows that it does not run from 0 to 1 in place of 0 to 255.
func (k *camera) isBright(values []float32) bool {
	if k.Of.Kind == env.KindImage {
		pixels := k.Of.Pixels(values)
		return bytes.Count(pixels, []byte{0})+bytes.Count(pixels, []byte{1}) < len(pixels)
	}
	_, high := k.Of.Bounds(0)
	return high != 255 || firstOutside(values, -1, 1) >= 0
}

// flatColour names the colour of a picture that has only one. Otherwise it is empty.
func (k *camera) flatColour(values []float32) string {
	data, width := Bits(values), 4
	if k.Of.Kind == env.KindImage {
		data, width = k.Of.Pixels(values), 1
	}
	a := k.Axes
	if a.ChannelsFirst {
		for plane := range slices.Chunk(data, a.Height*a.Width*width) {
			if !repeats(plane, width) {
				return ""
			}
		}
	} else if !repeats(data, a.Channels*width) {
		return ""
	}
	last, _ := a.Channel(0, a.Channels-1)
	if a.HasColour() { // alpha does not count
		last, _ = a.Channel(0, 2)
	}
	if shades := data[:(last+1)*width]; bytes.Count(shades, []byte{0}) == len(shades) {
		return "black"
	}
	return "one flat colour"
}

func repeats(data []byte, period int) bool {
	return bytes.Equal(data[period:], data[:len(data)-period])
}

// Judge gives the warnings that are due, and have not been given.
func (c *Cameras) Judge(p Patience, at finding.Place) (found []*finding.Finding) {
	for i := range c.cameras {
		k := &c.cameras[i]
		if k.warning != nil {
			continue
		}
		f, hadWorked := c.judge(k, p)
		if f == nil {
			continue
		}
		k.warning, k.final = f.At(at).In(k.Of.Name), hadWorked
		found = append(found, f)
	}
	return found
}

func (c *Cameras) judge(k *camera, p Patience) (f *finding.Finding, hadWorked bool) {
	// Beside other fields, a small picture may be a radar that is mostly empty.
	mayBeEmpty := len(c.pipeline.Schema.World.Observation) > 1 && !preprocess.IsPicture(k.Of, k.Image)
	switch {
	case k.flat != "" && !mayBeEmpty && k.same.lasted(p.after(k.hasChanged)):
		return k.blank(), k.hasChanged
	case !k.wasBright && k.hasChanged && k.dim.lasted(p):
		return k.tooDark(), false
	case k.flat != "" && !mayBeEmpty:
		return nil, false
	case c.still.lasted(p.after(c.hasMoved)):
		k.sameInEveryLife = false
		return k.frozen(c.still, "nor has the rest of the agent's observation"), c.hasMoved
	case k.flat == "" && !c.anyHasChanged() && k.same.outlived(p):
		k.sameInEveryLife = true
		return k.frozen(k.same, "and is the same in every life"), false
	}
	return nil, false
}

func (c *Cameras) anyHasChanged() bool {
	return slices.ContainsFunc(c.cameras, func(k camera) bool { return k.hasChanged })
}

// Withdrawn gives the warnings that have been disproved since the last call.
func (c *Cameras) Withdrawn() (withdrawn []*finding.Finding) {
	for i := range c.cameras {
		if k := &c.cameras[i]; k.withdrawn != nil {
			withdrawn, k.withdrawn = append(withdrawn, k.withdrawn), nil
		}
	}
	return withdrawn
}

// Holds reports whether a warning like f is still true of these cameras.
func (c *Cameras) Holds(f *finding.Finding) bool {
	return slices.ContainsFunc(c.cameras, func(k camera) bool {
		return k.warning != nil && k.Of.Name == f.Field && k.warning.Code == f.Code
	})
}

// Constants warns of each picture that has been the same in every life, though it has drawn no other warning.
func (c *Cameras) Constants() (found []*finding.Finding) {
	for _, k := range c.cameras {
		if !k.hasChanged && k.warning == nil && k.same.outlived(Usual) {
			found = append(found, finding.New(finding.Warning, "obs.constant",
				fmt.Sprintf("in group %s, image %s never changed in %d lives of random play",
					c.pipeline.Schema.Name, k.Of.Name, k.same.births),
				"If only good play changes it, all is well. Otherwise, see that it is being drawn.").In(k.Of.Name))
		}
	}
	return found
}

const renderAdvice = "A game may draw nothing without a window, or while that is minimised."

func (k *camera) blank() *finding.Finding {
	return finding.New(finding.Warning, ImageBlank,
		fmt.Sprintf("image %s has been %s for %d steps", k.Of.Name, k.flat, k.same.steps()),
		"The agent sees nothing through it. Check that the camera is on, and that its picture is copied into "+
			"the observation, with shades from 0 to 255.", renderAdvice)
}

func (k *camera) frozen(s streak, evidence string) *finding.Finding {
	return finding.New(finding.Warning, ImageFrozen,
		fmt.Sprintf("image %s has not changed for %d steps, %s", k.Of.Name, s.steps(), evidence),
		"Check that the picture is drawn again after each step, and not only once.", renderAdvice)
}

func (k *camera) tooDark() *finding.Finding {
	return finding.New(finding.Warning, ImageScale,
		fmt.Sprintf("image %s has had no value over 1 in %d steps, but is declared to run from 0 to 255",
			k.Of.Name, k.dim.steps()),
		"To the network it is all but black. Multiply it by 255 before it becomes bytes, "+
			"or declare it as floats from 0 to 1.")
}
