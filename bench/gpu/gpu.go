// Package gpu is `bench gpu`, which checks and times a GPU and prints a report in Markdown. It needs nothing but its
// own program and a Vulkan driver, and uses Python only if that is there.
//
// Each measurement is a job, which runs in a process of its own until it ends or its time is up. So the whole keeps
// to its limit on any device, and a driver that crashes or hangs costs only the one figure.
package gpu

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/compute/vulkan"
)

// part is a section of the report. Its weight is its share of the time, and what it leaves goes to those after it.
type part struct {
	name    string
	weight  float64
	measure func(*bench, *schedule)
}

var parts = []part{
	{"operations", 11, (*bench).operations},
	{"update", 24, (*bench).updates},
	{"cores", 7, (*bench).cores},
	{"training", 40, (*bench).training},
	{"returns", 18, (*bench).returns},
}

// bench is a report under way.
type bench struct {
	options
	out     io.Writer
	scratch string
	// card is nil if there is no Vulkan driver.
	card   *vulkan.GPU
	python python
	// halfRefused means that a run would not use float16 on the card.
	halfRefused bool

	targets  []target
	problems []string // since the last table
	failed   bool     // a check has failed, or a job has crashed
}

type options struct {
	limit                 time.Duration
	number, shrink, seeds int
	interpreter, torch    string
}

// Main runs the command. It fails if a result is wrong or a job crashes, but not for a speed that misses its target.
func Main(out io.Writer, interpreter string, args []string) (err error) {
	if len(args) == 2 && args[0] == jobFlag {
		return serve(out, args[1])
	}
	b := &bench{out: out}
	chosen, err := b.parse(interpreter, args)
	if errors.Is(err, flag.ErrHelp) {
		return nil
	} else if err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "surefoot-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()

	began := time.Now()
	end := began.Add(b.limit - killTime)
	if err := b.describeMachine(began.Add(b.limit / 2)); err != nil {
		return err
	}
	weights := 0.0
	for _, p := range chosen {
		weights += p.weight
	}
	for _, p := range chosen {
		p.measure(b, &schedule{end: after(end, p.weight/weights)})
		weights -= p.weight
	}
	b.printTargets()
	b.printf("\nThis took %.0f seconds, of at most %.0f.\n", time.Since(began).Seconds(), b.limit.Seconds())
	if b.failed {
		return errors.New("something failed; the report says what")
	}
	return nil
}

func (o *options) parse(interpreter string, args []string) (chosen []part, err error) {
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	flags := flag.NewFlagSet("gpu [FLAGS] ["+strings.Join(names, "] [")+"]", flag.ContinueOnError)
	flags.DurationVar(&o.limit, "limit", 285*time.Second, "the most time to take")
	flags.IntVar(&o.number, "card", -1, "the GPU's number, as the report lists it; -1 is the best")
	flags.StringVar(&o.interpreter, "python", interpreter, "a Python with PyTorch (default: python3 or python)")
	flags.StringVar(&o.torch, "torch", "cuda", "PyTorch's name for the same GPU, or none to leave PyTorch out")
	flags.IntVar(&o.shrink, "shrink", 1, "divide the rows by this, to try the program on a slow device")
	flags.IntVar(&o.seeds, "seeds", 3, "how many to compare the returns of")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if o.limit < 10*time.Second || o.shrink < 1 || o.seeds < 1 {
		return nil, errors.New("-limit must be at least 10s, and -shrink and -seeds at least 1")
	}
	for _, name := range flags.Args() {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no part %q; after any flags, name some of: %s", name, strings.Join(names, ", "))
		}
	}
	unwanted := func(p part) bool { return flags.NArg() > 0 && !slices.Contains(flags.Args(), p.name) }
	return slices.DeleteFunc(slices.Clone(parts), unwanted), nil
}

// schedule shares out a part's time.
type schedule struct {
	end time.Time
	// jobs counts those that are still to come.
	jobs int
}

// next gives a job's deadline. Most jobs end early, so each may take more than an even share of what is left.
func (s *schedule) next() time.Time {
	const slack = 2.5
	later := max(s.jobs-1, 0)
	s.jobs--
	return after(s.end, slack/(slack+float64(later)))
}

// after is so much of the way from now to an end.
func after(end time.Time, share float64) time.Time {
	now := time.Now()
	return now.Add(time.Duration(share * float64(end.Sub(now))))
}
