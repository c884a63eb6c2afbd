package host

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
)

// local runs Go worlds in the trainer's own process.
type local struct {
	spec   env.Spec
	first  int
	worlds []env.Env
	inCall sync.Mutex
	// calling is the ID of the world that is being called.
	calling atomic.Int32
}

// closingTime is how long the worlds may take to close.
const closingTime = 30 * time.Second

type savingLocal struct{ *local }

// Local makes Go worlds, numbered from firstID, and shares them among hosts.
func Local(newWorld func() (env.Env, error), firstID, worlds, hosts int) (_ Set, err error) {
	all := &local{}
	defer func() {
		if cause := recover(); cause != nil {
			headline := fmt.Sprintf("making world %d panicked: %v", len(all.worlds), cause)
			err = finding.New(finding.Fault, "env.error", headline, stack())
		}
		if err != nil {
			_ = all.Close()
		}
	}()
	for id := range worlds {
		world, err := newWorld()
		if err != nil {
			return Set{}, finding.Refuse("the environment could not be made: " + err.Error())
		}
		all.worlds = append(all.worlds, world)
		if id == 0 {
			all.spec = world.Spec()
			if err := all.spec.Validate(); err != nil {
				return Set{}, finding.Refuse("the environment's Spec cannot be used", err.Error())
			}
		} else if !reflect.DeepEqual(all.spec, world.Spec()) {
			cause := fmt.Sprintf("world %d has a different Spec from world 0; every copy must give the same", id)
			return Set{}, finding.Refuse(cause)
		}
	}
	var set Set
	for i := range hosts {
		first, count := Share(worlds, hosts, i)
		h := &local{spec: all.spec, first: firstID + first, worlds: all.worlds[first : first+count]}
		if _, saves := h.worlds[0].(env.Saver); saves {
			set.Hosts = append(set.Hosts, savingLocal{h})
		} else {
			set.Hosts = append(set.Hosts, h)
		}
	}
	return set, nil
}

func (h *local) Spec() env.Spec { return h.spec }

func (h *local) Range() (first, count int) { return h.first, len(h.worlds) }

func (h *local) World(id int) env.Env { return h.worlds[id-h.first] }

func (h *local) Advance(worlds []*World) error {
	h.inCall.Lock()
	defer h.inCall.Unlock()
	for len(worlds) > 0 {
		worlds = worlds[h.callEach(worlds):]
	}
	return nil
}

// callEach calls the worlds up to the first that panics, and says how many that was.
func (h *local) callEach(worlds []*World) (called int) {
	defer func() {
		if cause := recover(); cause != nil {
			w := worlds[called-1]
			calls := stack()
			headline := fmt.Sprintf("%s panicked: %v", method(w), cause)
			w.Fault = finding.New(finding.Fault, "env.error", headline, calls).At(w.Place(""))
			w.Fault = finding.Apart(w.Fault, calls)
		}
	}()
	for _, w := range worlds {
		called++
		h.calling.Store(int32(w.ID))
		var err error
		world := h.worlds[w.ID-h.first]
		if w.Step == 0 {
			err = world.Reset(w.Seed, w.Driver.Begin(true))
		} else {
			err = world.Step(w.Driver.Begin(false))
		}
		if err != nil {
			headline := fmt.Sprintf("%s returned an error: %v", method(w), err)
			w.Fault = finding.New(finding.Fault, "env.error", headline).At(w.Place(""))
		}
	}
	return called
}

func (h *local) Busy() watchdog.Busy { return watchdog.Busy{Call: int(h.calling.Load())} }

func (h *local) Abort() (stack string, ended bool) { return watchdog.Stack(h, "callEach"), false }

func method(w *World) string {
	if w.Step == 0 {
		return "Reset"
	}
	return "Step"
}

// stack, called while recovering, lists the calls between the panic and this package.
func stack() string {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	var text strings.Builder
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if strings.HasSuffix(frame.File, "internal/host/local.go") {
			break
		}
		if !strings.HasPrefix(frame.Function, "runtime.") {
			fmt.Fprintf(&text, "%s\n    %s:%d\n", frame.Function, frame.File, frame.Line)
		}
	}
	return text.String()
}

func (h *local) Close() error {
	if !h.inCall.TryLock() {
		return nil // a step is stuck, and a world is never called from two goroutines
	}
	done := make(chan error, 1)
	go func() { done <- h.closeEach() }()
	select {
	case err := <-done:
		return err
	case <-time.After(closingTime):
		return fmt.Errorf("its Close had not returned after %v\n%s", closingTime, watchdog.Stack(h, "closeEach"))
	}
}

func (h *local) closeEach() (err error) {
	for _, world := range h.worlds {
		if closer, ok := world.(io.Closer); ok {
			err = cmp.Or(err, Protect(closer.Close))
		}
	}
	return err
}

func (h savingLocal) Save(id int) (state []byte, err error) {
	err = Protect(func() error {
		state, err = h.worlds[id-h.first].(env.Saver).Save()
		return err
	})
	return state, err
}

func (h savingLocal) Load(id int, state []byte) error {
	return Protect(func() error { return h.worlds[id-h.first].(env.Saver).Load(state) })
}

// Protect turns a panic in the user's code into an error.
func Protect(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it panicked: %v\n%s", cause, stack())
		}
	}()
	return call()
}
