package board_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/sweep"
	"github.com/surefoot-rl/surefoot/internal/testutil"
	"github.com/surefoot-rl/surefoot/internal/ui/board"
)

func TestMain(m *testing.M) {
	if sweep.IsTrial() { // a sweep runs its trials in copies of the program
		cli.Main()
	}
	testutil.Main(m)
}

// site is a board on a folder of its own.
type site struct {
	*testing.T
	// dir is the folder, origin where the board listens, and url that with its token.
	dir, origin, url string
	// close ends the board, as Ctrl-C would.
	close func()
}

func newSite(t *testing.T) *site {
	s := &site{T: t, dir: t.TempDir()}
	s.serve("127.0.0.1:0", "the user's secret")
	return s
}

// serve starts a board, once any earlier one has been closed.
func (s *site) serve(address, secret string) {
	listener, err := net.Listen("tcp", address)
	s.must(err)
	b := board.New(s.dir, listener, []byte(secret))
	b.Explain = surefoot.Explain
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := b.Serve(ctx); err != nil {
			s.Error(err)
		}
	})
	s.origin = "http://" + listener.Addr().String()
	s.url = strings.TrimSuffix(b.URL(), "/")
	s.close = func() {
		stop()
		serving.Wait()
	}
	s.Cleanup(s.close)
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// train makes a real run.
func (s *site) train(name, environment string, settings surefoot.Settings) {
	s.Helper()
	settings["threads"] = 1
	c, err := surefoot.NewConfig(environment, settings)
	s.must(err)
	_, err = surefoot.Train(s.Context(), c, surefoot.Options{Out: filepath.Join(s.dir, name)})
	s.must(err)
}

// write adds to the end of a file, and makes it if need be.
func (s *site) write(name, text string) {
	s.Helper()
	path := filepath.Join(s.dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o777))
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	s.must(err)
	_, err = file.WriteString(text)
	s.must(err)
	s.must(file.Close())
}

// invent makes a run whose nth line is at step 10n, and has the return n.
func (s *site) invent(name, settings string, lines int) {
	s.Helper()
	s.write(name+"/config.toml", "environment = 'cartpole'\nalgo = 'ppo'\n"+settings+"\n")
	s.write(name+"/metrics.jsonl", metrics(1, lines))
}

func metrics(from, to int) string {
	var text strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&text, `{"steps":%d,"seconds":%g,"steps_per_second":20,"time":{"acting":0.1,"learning":0.4},`+
			`"groups":{"default":{"mean_return":%d}}}`+"\n", 10*n, float64(n)/2, n)
	}
	return text.String()
}

// ask makes a request. The headers are names and values in turn.
func (s *site) ask(method, path string, headers ...string) (*http.Response, string) {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, s.url+path, nil)
	s.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	body, err := io.ReadAll(response.Body)
	s.must(err)
	s.must(response.Body.Close())
	return response, string(body)
}

// code is what the board says that it would run.
type code struct {
	Settings [][2]string
	Digest   string
}

// consent is the header with which the page agrees to that.
func (c code) consent() []string { return []string{"Surefoot-Run-World", c.Digest} }

func get[T any](s *site, path string, headers ...string) (value T) {
	s.Helper()
	response, body := s.ask(http.MethodGet, "/api/"+path, headers...)
	if err := json.Unmarshal([]byte(body), &value); err != nil || response.StatusCode != http.StatusOK {
		s.Fatalf("%s: %s, %v: %s", path, response.Status, err, body)
	}
	return value
}

type entry struct {
	ID, State, Note, Family, Seed string
	Steps                         int64
	Return                        *float64
	Findings                      []struct {
		Code  string
		Steps *int64
	}
}

func (s *site) runs() map[string]entry {
	s.Helper()
	byID := map[string]entry{}
	for _, e := range get[struct{ Runs []entry }](s, "runs").Runs {
		byID[e.ID] = e
	}
	return byID
}

// markup would add an element, and run a script, if a page took it for HTML.
const markup = `<img src=x onerror="window.struck=1">`

// boiler is a world whose heat is NaN on the ninth step of one episode in twenty, and whose every name is markup.
type boiler struct{ age, lot int }

const boilerName = "boiler" + markup

func init() {
	surefoot.Register(env.Definition{Name: boilerName, New: func(env.Options) (env.Env, error) {
		boilersMade.Add(1)
		return env.OneAgent(&boiler{}), nil
	}})
	surefoot.Register(env.Definition{Name: "wide", New: func(env.Options) (env.Env, error) {
		return env.OneAgent(&wide{}), nil
	}})
}

var boilersMade atomic.Int64

// wide has a field of 40 values, of which one is 5,000 times the rest, and one as much smaller.
type wide struct{ boiler }

func (*wide) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("sensors", 40)}, []env.Head{env.Discrete("valve", 3)}
}

func (w *wide) Observe(obs []float32, _ []bool) {
	for i := range obs {
		obs[i] = float32(math.Sin(float64(w.age + i)))
	}
	obs[7] *= 5000
	obs[30] /= 5000
}

func (*boiler) Spaces() ([]env.Field, []env.Head) {
	fields := []env.Field{env.Floats("heat" + markup), env.Floats("dial"), env.Floats("altitude")}
	return fields, []env.Head{env.Discrete("valve"+markup, 3)}
}

func (b *boiler) Reset(seed uint64) error {
	b.age = 0
	b.lot = int(seed % 20)
	return nil
}

func (b *boiler) Step([]float32) (float64, env.Ending, error) {
	b.age++
	if b.age == 12 {
		return 1, env.Terminated, nil
	}
	return 1, env.Running, nil
}

func (b *boiler) Observe(obs []float32, _ []bool) {
	obs[0] = float32(b.age)
	obs[1] = float32(b.age % 3)
	obs[2] = float32(3000 * b.age)
	if b.lot == 0 && b.age == 9 {
		obs[0] = float32(math.NaN())
	}
}

func (b *boiler) Draw(c env.Canvas) {
	c.View(0, 0, 12, 12)
	c.Circle(env.Red, float64(b.age), 6, 2)
	c.Text(env.Ink, 6, 1, 1, markup)
}

// trainBoiler makes a run that has a few faults, and goes on.
func (s *site) trainBoiler(name string) {
	s.Helper()
	s.train(name, boilerName, surefoot.Settings{"steps": 1000, "worlds": 2, "ppo.batch": 100})
}
