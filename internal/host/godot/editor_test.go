package godot_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// These tests play the editor's part by hand, so that they can say what no engine would.

// session is a run that waits for the editor.
type session struct {
	t         *testing.T
	address   string
	messages  chan string
	interrupt func()
	wait      func() (surefoot.Result, error)
}

func listen(t *testing.T, settings surefoot.Settings) *session {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	s, done := &session{t: t, messages: make(chan string, 1000), interrupt: cancel}, make(chan struct{})
	c := configure(t, "godot:", surefoot.Settings{"godot.port": 0, "steps": 200, "ppo.batch": 40}, settings)
	out := filepath.Join(t.TempDir(), "run")
	var result surefoot.Result
	var err error
	go func() {
		defer close(done)
		ctx := watchdog.WithObserver(ctx, func(message string) { s.messages <- message })
		progress := func(p surefoot.Progress) {
			if p.Waiting != "" {
				s.messages <- p.Waiting
			}
		}
		result, err = surefoot.Train(ctx, c, surefoot.Options{Out: out, Progress: progress})
	}()
	s.wait = func() (surefoot.Result, error) {
		<-done
		return result, err
	}
	t.Cleanup(func() { <-done })
	s.address = regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(s.receive("press Play"))
	return s
}

func (s *session) receive(phrase string) string {
	s.t.Helper()
	for timeout := time.After(30 * time.Second); ; {
		select {
		case messages := <-s.messages:
			if strings.Contains(messages, phrase) {
				return messages
			}
		case <-timeout:
			s.t.Fatalf("the run never said %q", phrase)
		}
	}
}

func (s *session) finishes(codes ...string) surefoot.Result {
	s.t.Helper()
	r, err := s.wait()
	finished(s.t, r, err, codes...)
	return r
}

type game struct{ net.Conn }

func (s *session) dial() game {
	s.t.Helper()
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	return game{conn}
}

func framed(body string) string {
	return string(binary.LittleEndian.AppendUint32(nil, uint32(len(body)))) + body
}

func (g game) send(bytes string) { _, _ = io.WriteString(g, bytes) }

// receive gives the trainer's next message, which is empty once it has disconnected. It answers calls of methods by
// itself.
func (g game) receive() string {
	var size uint32
	if binary.Read(g, binary.LittleEndian, &size) != nil {
		return ""
	}
	body := make([]byte, size)
	_, _ = io.ReadFull(g, body)
	if strings.Contains(string(body), `"type":"call"`) {
		g.send(framed(`{"type":"call","returns":[null,null]}`))
		return g.receive()
	}
	return string(body)
}

func (g game) answer(body string) (asked string) {
	asked = g.receive()
	g.send(framed(body))
	return asked
}

const (
	plainSpaces = `"observation_space":{"obs":{"size":[2.0],"space":"box"}},` +
		`"action_space":{"turn":{"size":1,"action_type":"continuous"}}`
	plainObs = `{"obs":[0.5,1]}`
)

func info(agents int, spaces string) string {
	return fmt.Sprintf(`{"type":"env_info","n_agents":%d,%s}`, agents, spaces)
}

func list(item string, count int) string {
	return "[" + strings.TrimSuffix(strings.Repeat(item+",", count), ",") + "]"
}

func step(obs, reward, done string) string {
	return fmt.Sprintf(`{"type":"step","obs":%s,"reward":%s,"done":%s,"info":[{},{}]}`, obs, reward, done)
}

// join connects a game, and answers its first reset.
func (s *session) join(agents int) game {
	g := s.dial()
	g.receive()
	g.answer(info(agents, plainSpaces))
	g.answer(`{"type":"reset","obs":` + list(plainObs, agents) + `}`)
	return g
}

// play answers so many steps, each a whole life, or until the trainer has done.
func (g game) play(agents, steps int) (last string) {
	for ; steps != 0; steps-- {
		last = g.receive()
		if !strings.Contains(last, `"action"`) {
			break
		}
		g.send(framed(step(list(plainObs, agents), list("1", agents), list("true", agents))))
	}
	return last
}

const untilDone = -1

func TestWaitsForAnEditorThatPausesAndStops(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	s := listen(t, surefoot.Settings{"guard.step_timeout": "200ms"})
	g := s.join(2)
	g.play(2, 30)
	s.receive("may be paused")
	time.Sleep(600 * time.Millisecond)
	g.play(2, 5)
	g.send(framed("cut short")[:7])
	_ = g.Close()
	s.receive("press Play")

	other := s.dial()
	other.receive()
	other.answer(info(2, strings.Replace(plainSpaces, "2.0", "3", 1)))
	mentions(t, s.receive("Still waiting"), "turned away a Godot game",
		"observation obs was floats of shape [2], and is now floats of shape [3]")

	if last := s.join(5).play(5, untilDone); last != `{"type":"close"}` {
		t.Errorf("the last message was %q", last)
	}
	if r := s.finishes("game.refused"); *r.MeanReturn != 1 {
		t.Errorf("the mean return is %v", *r.MeanReturn)
	}
}

func TestSavesWhenInterruptedAsItWaits(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	for _, stopped := range []bool{true, false} {
		s := listen(t, surefoot.Settings{"guard.step_timeout": "200ms"})
		g := s.join(2)
		g.play(2, 30)
		if stopped {
			_ = g.Close()
		}
		s.receive("Waiting for")
		s.interrupt()
		if r, _ := s.wait(); r.Status != "interrupted" || r.SavedSteps == nil || *r.SavedSteps != 40 || len(r.Findings) > 0 {
			t.Errorf("got %+v", r)
		}
	}
}

func TestStrangersDoNoHarm(t *testing.T) {
	t.Parallel()
	s := listen(t, nil)
	s.dial() // it never speaks
	s.dial().send("GET / HTTP/1.1\r\n\r\n")
	mentions(t, s.receive("Still waiting"), "does not speak", `begins with "GET "`)
	g := s.join(2)
	g.play(2, 10)
	for _, bytes := range []string{framed("[]"), framed(`{"type":"env_info"}`), framed("")} {
		stranger := s.dial()
		stranger.send(bytes)
		_, _ = io.Copy(io.Discard, stranger)
	}

	port := s.address[strings.Index(s.address, ":")+1:]
	_, err := surefoot.Check(t.Context(), configure(t, "godot:", surefoot.Settings{"godot.port": port}))
	if _, refused := errors.AsType[*surefoot.Refusal](err); !refused {
		t.Fatalf("a second run on the port got %v", err)
	}
	mentions(t, err.Error(), "port "+port, "godot.port")

	g.play(2, untilDone)
	s.finishes("game.refused")
}

func TestABrokenMessageCostsOnlyTheGame(t *testing.T) {
	two := list(plainObs, 2)
	for want, bytes := range map[string]string{
		"the limit is 256 MiB":          "\xff\xff\xff\xff",
		"is not a JSON object":          framed(`{"type":"step","obs":[{"obs":[1,`),
		`type "reset", where "step"`:    framed(`{"type":"reset"}`),
		"2 observations, 1 rewards":     framed(step(two, "[1]", "[true,true]")),
		"has a JSON array in":           framed(step("[[1,2],[3,4]]", "[1,1]", "[true,true]")),
		`get_done() of agent 1 gave "n`: framed(step(two, "[1,1]", `[true,"no"]`)),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := listen(t, nil)
			g := s.join(2)
			g.play(2, 3)
			g.receive()
			g.send(bytes)
			_, _ = io.Copy(io.Discard, g)
			s.join(2).play(2, untilDone)
			mentions(t, s.finishes("env.protocol").Findings[0].Message, "step 4", want)
		})
	}
}

func TestABadValueCostsOnlyItsAgentsLife(t *testing.T) {
	for _, c := range []struct{ obs, reward, code, want string }{
		{`{"obs":[1,nan]}`, "1", "obs.nonfinite", "obs[1] is NaN"},
		{`{"obs":[-nan(ind),1]}`, "1", "obs.nonfinite", "obs[0] is NaN"},
		{`{"obs":[null,1]}`, "1", "obs.nonfinite", "obs[0] is NaN"},
		{`{"obs":[1,-inf]}`, "1", "obs.nonfinite", "obs[1] is -Inf"},
		{`{"obs":[1e99999,1]}`, "1", "obs.nonfinite", "obs[0] is +Inf"},
		{`{"obs":[1,2,3]}`, "1", "obs.shape", "has 3 values, and was declared with 2"},
		{`{"obs":["(nan, 2)"]}`, "1", "obs.shape", `holds "(nan, 2)"`},
		{`{"seen":[1,2]}`, "1", "obs.shape", "obs is missing"},
		{plainObs, "1.#INF", "reward.nonfinite", "Inf"},
		{plainObs, "[1,2]", "reward.shape", "[1,2], not one number"},
	} {
		t.Run(c.obs+c.reward, func(t *testing.T) {
			t.Parallel()
			s := listen(t, nil)
			g := s.join(2)
			g.play(2, 3)
			g.answer(step("["+plainObs+","+c.obs+"]", "[1,"+c.reward+"]", "[true,false]"))
			if next := g.play(2, 1); !strings.HasSuffix(next, `,{"turn":[0]}]}`) || strings.Count(next, "[0]") != 1 {
				t.Errorf("only the second agent should stand still: %s", next)
			}
			g.play(2, untilDone)
			r := s.finishes(c.code)
			mentions(t, r.Findings[0].Message, "agent 1, step 4", c.want)
			if *r.MeanReturn != 1 || r.Findings[0].Count != 1 {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestUntidyValuesTrainWithAWarning(t *testing.T) {
	t.Parallel()
	s := listen(t, nil)
	g := s.join(2)
	g.answer(step(`[{"obs":[[0.5],[true]],"spare":1},`+plainObs+"]", "[[1],1]", "[1,1.0]"))
	g.play(2, untilDone)
	r := s.finishes("reward.shape", "obs.shape")
	if *r.MeanReturn != 1 || r.Findings[0].Severity != "warning" || r.Findings[1].Field != "spare" {
		t.Errorf("got %+v", r)
	}
}

func TestAgentsThatResetTogetherWaitForTheLast(t *testing.T) {
	t.Parallel()
	s := listen(t, surefoot.Settings{"godot.reset": "together", "steps": 30, "ppo.batch": 30})
	g := s.join(2)
	two := list(plainObs, 2)
	for episode := range 10 {
		if episode > 0 {
			mentions(t, g.answer(`{"type":"reset","obs":`+two+"}"), `"reset"`)
		}
		g.answer(step(two, "[1,2]", "[true,false]"))
		mentions(t, g.answer(step(two, "[nan,3]", "[false,true]")), `[{"turn":[0]},`)
	}
	if r := s.finishes(); *r.MeanReturn != 3 {
		t.Errorf("the mean of lives of 1 and 5 is %v", *r.MeanReturn)
	}
}

func TestRefusesSpacesThatCannotBeTrained(t *testing.T) {
	box, turn := `{"obs":{"size":[2],"space":"box"}}`, `{"turn":{"size":1,"action_type":"continuous"}}`
	unlike := "[" + box + "," + strings.Replace(box, "2", "3", 1) + "]"
	for want, message := range map[string]string{
		"it has 0 agents":                 info(0, plainSpaces),
		`its action_type is "analog"`:     info(1, strings.Replace(plainSpaces, "continuous", "analog", 1)),
		`"obs": its size is [2.5]`:        info(1, strings.Replace(plainSpaces, "2.0", "2.5", 1)),
		`its space is "repeated"`:         info(1, strings.Replace(plainSpaces, "box", "repeated", 1)),
		"3 agents, with 2 observation":    info(3, `"observation_space":`+list(box, 2)+`,"action_space":`+list(turn, 3)),
		"get_action_space() gave 7":       info(1, `"observation_space":`+box+`,"action_space":7`),
		"share the policy_name":           info(2, `"observation_space":`+unlike+`,"action_space":`+list(turn, 2)),
		"needs at least one observation ": info(1, `"observation_space":{},"action_space":`+turn),
	} {
		s := listen(t, nil)
		s.dial().send(framed(message))
		if _, err := s.wait(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestTheNumbersInAnInfoAreReported(t *testing.T) {
	t.Parallel()
	s := listen(t, nil)
	g := s.join(2)
	infos := []string{
		`[{"won":true,"name":"x","engine":{"heat":3,"deep":{"x":1}}},{"won":false,"speed":2.5,"lost":nan},{"extra":1}]`,
		`"odd"`,
		`[7]`,
	}
	for n := 0; strings.Contains(g.receive(), `"action"`); n++ {
		g.send(framed(strings.Replace(step(list(plainObs, 2), "[1,1]", "[true,true]"), "[{},{}]", infos[n%len(infos)], 1)))
	}
	metrics, err := os.ReadFile(filepath.Join(s.finishes().Run, "metrics.jsonl"))
	if want := `"world":{"engine.heat":3,"speed":2.5,"won":0.5}`; err != nil || !strings.Contains(string(metrics), want) {
		t.Errorf("the metrics lack %s: %s%v", want, metrics, err)
	}
}

func TestAGameThatReturnsAtAnotherPaceIsWarnedOf(t *testing.T) {
	t.Parallel()
	s := listen(t, nil)
	for _, c := range []struct{ repeat, steps int }{{6, 10}, {3, untilDone}} {
		g := s.dial()
		g.receive()
		g.answer(info(2, fmt.Sprintf(`%s,"action_repeat":%d`, plainSpaces, c.repeat)))
		g.answer(`{"type":"reset","obs":` + list(plainObs, 2) + `}`)
		g.play(2, c.steps)
		_ = g.Close()
	}
	mentions(t, s.finishes("game.interval").Findings[0].Message, "0.1 ", "0.05 ")
}
