package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/compute/failover"
	"github.com/surefoot-rl/surefoot/internal/compute/kernel"
	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/lib/threadpool"
)

const (
	auto = "auto"
	// A card must take at most this share of the processor's time.
	winningShare = 0.8
)

// Tests put others in place of these, since their only card is a software driver.
var (
	// Under so many operations in a gradient, a processor is done in a few milliseconds, and auto loads no driver.
	leastForCard = 2.5e8
	listCards    = vulkan.GPUs
	rehearse     = algo.Setup.Benchmark
)

// devices decides where each group learns. A run has one card at most.
type devices struct {
	setting   string
	half      bool // float16 is asked for
	processor compute.Device
	kernels   *kernel.Set
	threads   int
	log       *finding.Log

	card     atomic.Pointer[card]
	reported bool                   // that the card has failed
	remark   atomic.Pointer[string] // on the choice, for a person
	beats    atomic.Int64
}

type card struct {
	*failover.Device
	name string
	// precision follows the name, for a person who asked for float16.
	precision string
	// The processor that stands by has threads of its own, since a group may be born while the run's are stepping.
	processor compute.Device
	team      *threadpool.Pool
	used      atomic.Bool
}

// placement is where a group was put, and under which setting. Without a card, that is the processor.
type placement struct {
	Setting string `json:"setting"`
	Card    string `json:"card,omitempty"`
}

func newDevices(c *config.Config, m Runtime) *devices {
	return &devices{setting: c.Device, half: c.Precision == "float16", processor: cpu.New(m.Kernels, m.Pool), kernels: m.Kernels, threads: m.Pool.Size(), log: m.Log}
}

// place sets a learner's device. Under auto, a choice that was made before stands.
func (d *devices) place(setup *algo.Setup, load algo.Load, before placement) (placement, error) {
	var c *card
	switch {
	case d.setting == "cpu", setup.Config.Groups[setup.Group.Name].Frozen:
	case d.setting != auto:
		var err error
		if c, err = d.demand(); err != nil {
			return placement{}, err
		}
	case before.Setting != auto:
		c = d.choose(*setup, load)
	case before.Card != "":
		c = d.keep(before.Card)
	}
	setup.Device = d.processor
	if c == nil {
		return placement{Setting: d.setting}, nil
	}
	setup.Device = c
	c.used.Store(true)
	return placement{d.setting, c.name}, nil
}

// demand opens the card that the setting asks for.
func (d *devices) demand() (*card, error) {
	if c := d.card.Load(); c != nil {
		return c, nil
	}
	cards, err := listCards()
	if errors.Is(err, vulkan.ErrLeftOut) {
		return nil, d.refuse(err)
	} else if err != nil {
		return nil, d.refuse(err, driverAdvice())
	}
	wanted := vulkan.Best(cards)
	if _, text, numbered := strings.Cut(d.setting, ":"); numbered {
		number, err := strconv.Atoi(text)
		if err != nil || number >= len(cards) {
			var lines []string
			for _, c := range cards {
				lines = append(lines, fmt.Sprintf("vulkan:%d is %s.", c.Number, c.Name))
			}
			return nil, d.refuse(errors.New("there is no GPU of that number"), lines...)
		}
		wanted = cards[number]
	}
	if d.half && !wanted.Half {
		return nil, finding.Refuse(fmt.Sprintf("precision is float16, but %s has no cooperative matrices for that", wanted.Name), "To train on it: --set precision=float32")
	}
	c, err := d.open(wanted)
	if err != nil {
		return nil, d.refuse(err)
	}
	return c, nil
}

func (d *devices) refuse(cause error, advice ...string) error {
	return finding.Refuse(fmt.Sprintf("device is %s, but %v", d.setting, cause), append(advice, "To train without a GPU: --set device=cpu")...)
}

func driverAdvice() string {
	if vulkan.UnderWSL() {
		return vulkan.WSLAdvice
	}
	return "Install the card's own driver, which has Vulkan in it. `surefoot doctor` lists what it finds."
}

// choose gives the card if it agrees with the processor and is clearly faster, at gradients of the group's shape.
func (d *devices) choose(setup algo.Setup, load algo.Load) *card {
	if setup.Operations(load) < leastForCard {
		return nil
	}
	c, err := d.hardware("")
	if err != nil {
		d.warn("device.unavailable", err.Error(), "The CPU is used in its place.")
	} else if c == nil {
		d.remark.Store(new("no GPU found"))
	}
	if c == nil || c.Failure() != nil {
		return nil
	}
	setup.Device = c
	onCard, cardErr := rehearse(setup, load)
	setup.Device = c.processor
	onProcessor, err := rehearse(setup, load)
	switch {
	case cmp.Or(d.check(), c.Failure(), cardErr, err) != nil:
	case !onCard.Agrees(onProcessor):
		d.warn("device.unavailable", c.name+" gave another gradient than the CPU, in a trial", "The CPU is used in its place. Update the card's driver, and please report this with what `surefoot doctor` says.")
	case onCard.Time.Seconds() <= winningShare*onProcessor.Time.Seconds():
		return c
	default:
		d.remark.Store(new(c.name + " is no faster"))
	}
	if !c.used.Load() && c.Failure() == nil {
		d.close()
	}
	return nil
}

// keep opens the card that a group has been learning on.
func (d *devices) keep(name string) *card {
	c, err := d.hardware(name)
	if c == nil {
		d.warn("device.unavailable", fmt.Sprint("the run has been learning on ", name, ", but ", cmp.Or(err, errors.New("that is not here"))),
			"The CPU is used in its place. To use another GPU: --set device=vulkan")
	}
	return c
}

// hardware gives the run's card, or else the best real one, of a name if that is given. It is nil if there is none.
func (d *devices) hardware(name string) (*card, error) {
	if c := d.card.Load(); c != nil {
		return c, nil
	}
	cards, _ := listCards()
	if cards = slices.DeleteFunc(cards, func(c vulkan.GPU) bool { return c.Kind == vulkan.Software || name != "" && c.Name != name }); len(cards) == 0 {
		return nil, nil
	}
	return d.open(vulkan.Best(cards))
}

func (d *devices) open(wanted vulkan.GPU) (*card, error) {
	gpu, err := vulkan.Open(wanted, vulkan.Options{Half: d.half, Beat: func() { d.beats.Add(1) }})
	if err != nil {
		return nil, err
	}
	c := &card{name: wanted.Name, team: threadpool.New(d.threads, threadpool.SpinTime)}
	if d.half && wanted.Half {
		c.precision = " in float16"
	} else if d.half {
		c.precision = ", which has no float16"
	}
	c.processor = cpu.New(d.kernels, c.team)
	c.Device = failover.New(gpu, c.processor)
	d.card.Store(c)
	return c, nil
}

func (d *devices) warn(code, headline string, details ...string) {
	if f := finding.New(finding.Warning, code, headline, details...); !d.log.Has(f) {
		d.log.Add(f)
	}
}

// check reports a card that has failed. By now the processor has done its work, so the learners
// are whole. The fault stops a run that asked for the card.
func (d *devices) check() error {
	c := d.card.Load()
	if c == nil || d.reported || c.Failure() == nil {
		return nil
	}
	d.reported = true
	code, headline, advice := "device.lost", fmt.Sprint(c.name, " stopped working: ", c.Failure()), "Look for a driver that was reset or updated, or a machine that slept."
	if errors.Is(c.Failure(), vulkan.ErrMemory) {
		code, headline, advice = "device.memory", fmt.Sprint(c.name, " has ", c.Failure()), "Close what else uses the card, or make the batch or net.hidden smaller."
	}
	if d.setting == auto {
		d.warn(code, headline, advice, "The CPU took over, and nothing was lost. Training goes on there.")
		return nil
	}
	return finding.New(finding.Fault, code, headline, advice, "The CPU finished the update, so the run is saved with nothing lost.",
		"`surefoot resume` tries the card again, and with --set device=cpu goes on without it.")
}

// inUse names the card that is learning, if one is. Any goroutine may call it, as it may the next two.
func (d *devices) inUse() string {
	if c := d.card.Load(); c != nil && c.used.Load() && c.Failure() == nil {
		return c.name
	}
	return ""
}

// describe ends the description of a run's machinery.
func (d *devices) describe() string {
	if c := d.card.Load(); c != nil && d.inUse() != "" {
		return ", learning on " + c.name + c.precision
	} else if remark := d.remark.Load(); remark != nil {
		return ", " + *remark
	}
	return ""
}

// progress grows while the card, or the processor in its place, gets on.
func (d *devices) progress() int64 {
	if c := d.card.Load(); c != nil {
		return d.beats.Load() + c.team.Jobs()
	}
	return 0
}

func (d *devices) close() {
	if c := d.card.Swap(nil); c != nil {
		_ = c.Close() // only the validation layer has anything to say
		c.team.Close()
	}
}
