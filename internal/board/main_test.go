package board_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/board"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

func TestMain(m *testing.M) {
	if sweep.IsTrial() { // a sweep runs its trials in copies of the program
		cli.Main()
	}
	os.Exit(m.Run())
}

// site is a board on a folder of its own.
type site struct {
	*testing.T
	dir, url string
}

func newSite(t *testing.T) *site {
	dir := t.TempDir()
	b := board.New(dir)
	b.Explain = surefoot.Explain
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	return &site{t, dir, server.URL}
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
		fmt.Fprintf(&text, `{"steps":%d,"seconds":%g,"steps_per_second":20,"time":{"acting":0.1,"learning":0.4},"groups":{"default":{"mean_return":%d}}}`+"\n", 10*n, float64(n)/2, n)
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

var consent = []string{"Surefoot-Run-World", "yes"}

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
	surefoot.Register(env.Definition{Name: boilerName, New: func(env.Options) (env.Env, error) { return env.OneAgent(&boiler{}), nil }})
}

func (*boiler) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{env.Floats("heat" + markup), env.Floats("dial"), env.Floats("altitude")}, []env.Head{env.Discrete("valve"+markup, 3)}
}

func (b *boiler) Reset(seed uint64) error {
	b.age, b.lot = 0, int(seed%20)
	return nil
}

func (b *boiler) Step([]float32) (float64, env.Ending, error) {
	if b.age++; b.age == 12 {
		return 1, env.Terminated, nil
	}
	return 1, env.Running, nil
}

func (b *boiler) Observe(obs []float32, _ []bool) {
	obs[0], obs[1], obs[2] = float32(b.age), float32(b.age%3), float32(3000*b.age)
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
