package unity

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// playOnce sends one agent, and then has the given last word.
func playOnce(client *unitygame.Client, last func() error) <-chan error {
	return background(func() error {
		defer client.Close()
		_, err := client.Connect()
		if err == nil {
			_, err = client.Exchange(new(unitygame.Encoder).Step([]info{{Behaviour: ball, Sensors: unitygame.Vector(1)}}))
		}
		if err == nil {
			err = last()
		}
		return err
	})
}

func TestPlayMayBeStoppedAndPressedAgain(t *testing.T) {
	e := listen(t)
	client := e.client()
	stopped := playOnce(client, func() error {
		_, err := client.Exchange(unitygame.Header(400))
		return err
	})
	must(t, <-e.opened)
	must(t, e.advance())
	mentions(t, e.set.Hosts[0].Busy().WaitingFor, "breakpoint")
	if gone, ok := errors.AsType[*host.Gone](e.advance()); !ok || gone.Cause != nil {
		t.Fatalf("stopping Play gives %+v", gone)
	}
	<-stopped
	mentions(t, e.set.Hosts[0].Busy().WaitingFor, "press Play")

	advanced := background(e.advance)
	fails(t, e.client().Play(still{agents: 1, values: 2}), "other sensors")
	e.hears(t, "Still waiting", "behaviour Ball has other sensors", "VectorSensor")
	played := background(func() error { return e.client().Play(still{agents: 3, values: 1}) })
	must(t, <-advanced)
	if agents, _ := e.world.Driver.Finish(); len(agents) != 3 {
		t.Errorf("the new game has %d agents", len(agents))
	}
	must(t, e.set.Close())
	if err := <-played; !errors.Is(err, unitygame.ErrQuit) {
		t.Errorf("the game ended with %v", err)
	}
}

func TestLocalhostMayMeanEitherAddress(t *testing.T) {
	for _, address := range []string{"127.0.0.1", "::1"} {
		if address == "::1" && !hasIPv6() {
			t.Skip("this machine has no ::1")
		}
		e := listen(t)
		background(func() error { return unitygame.NewClient(net.JoinHostPort(address, e.port)).Play(still{1, 1}) })
		must(t, <-e.opened)
	}
}

func TestAConnectionThatIsDroppedUnusedIsNoWarning(t *testing.T) {
	e := listen(t)
	spare, err := net.Dial("tcp", "127.0.0.1:"+e.port)
	must(t, err)
	must(t, spare.(*net.TCPConn).CloseWrite())
	_, _ = io.Copy(io.Discard, spare) // until the trainer has closed it too
	must(t, spare.Close())
	background(func() error { return e.client().Play(still{1, 1}) })
	must(t, <-e.opened)
	if findings := e.log.List(); len(findings) > 0 {
		t.Errorf("the findings are %v", findings)
	}
}

func TestEachCopyTakesTheNextFreePort(t *testing.T) {
	taken, err := listenLoopback(0)
	must(t, err)
	defer func() { _ = taken.Close() }()
	base := taken.Addr().(*net.TCPAddr)
	next, err := listenFrom(base.Port)
	must(t, err)
	defer func() { _ = next.Close() }()
	if got := next.Addr().(*net.TCPAddr); got.Port <= base.Port || !got.IP.IsLoopback() {
		t.Errorf("after %v comes %v", base, got)
	}
}

var badBodies = map[string]string{
	"4.0 GiB; the limit is 256 MiB": "\x00\xff\xff\xff\xff",
	"shorter than it declared":      "\x00\x00\x00\x01\x00ab",
	"longer than the 1 bytes":       "\x00\x00\x00\x00\x01ab",
	"is compressed":                 "\x01\x00\x00\x00\x01a",
	"is not protobuf":               "\x00\x00\x00\x00\x02\x12\x09",
	"has the status 0":              "\x00\x00\x00\x00\x00",
}

func TestAStrangerIsToldWhyAndTheGameStillConnects(t *testing.T) {
	e := listen(t)
	for phrase, body := range badBodies {
		_, err := e.client().Post([]byte(body))
		fails(t, err, phrase)
	}
	other := e.client()
	other.URL = strings.Replace(other.URL, "Exchange", "Other", 1)
	_, err := other.Post(nil)
	fails(t, err, "not the method of ML-Agents")
	e.hears(t, "does not speak ML-Agents' protocol")

	background(func() error { return e.client().Play(still{1, 1}) })
	must(t, <-e.opened)
}

func TestABadMessageInPlayIsAFaultForBothSides(t *testing.T) {
	for phrase, body := range badBodies {
		e := listen(t)
		client := e.client()
		told := playOnce(client, func() error {
			_, err := client.Post([]byte(body))
			return err
		})
		must(t, <-e.opened)
		must(t, e.advance())
		gone, _ := errors.AsType[*host.Gone](e.advance())
		if gone == nil || gone.Cause == nil {
			t.Fatalf("%s: there was no fault", phrase)
		}
		fails(t, gone.Cause, "env.protocol", phrase)
		fails(t, <-told, phrase)
	}
}

func TestAMessagePastGRPCsUsualLimitArrives(t *testing.T) {
	e := listen(t)
	background(func() error { return e.client().Play(still{agents: 5, values: 250_000}) })
	must(t, <-e.opened)
}

func TestAnotherVersionIsRefused(t *testing.T) {
	for _, version := range []string{"2.0.0", "1.0.0"} {
		e := listen(t)
		_, err := e.client().Exchange(unitygame.Hello(version, "1.0.8"))
		fails(t, err, "speaks version")
		fails(t, <-e.opened, "cannot be trained", version, `"1.0.8"`, "from 2.0 on")
	}
}

func TestSettingsThatCannotReachTheGameAreRefused(t *testing.T) {
	for phrase, settings := range map[string]config.Settings{
		"set parameters.speed": {"env.speed": 2},
		"is text":              {"parameters.map": "cave"},
	} {
		_, err := Listen(t.Context(), configure(t, prefix, settings), launcher.Options{Worlds: 1})
		fails(t, err, phrase)
	}
}

// BenchmarkExchange is a whole round trip, with the game's side in it.
func BenchmarkExchange(b *testing.B) {
	e := listen(b)
	background(func() error { return e.client().Play(still{agents: 12, values: 8}) })
	must(b, <-e.opened)
	b.ReportAllocs()
	for b.Loop() {
		must(b, e.advance())
	}
}
