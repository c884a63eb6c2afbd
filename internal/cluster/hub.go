package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// mostStrangers bounds the connections that have yet to show the token. Others wait their turn.
const mostStrangers = 256

// placer starts workers, and starts them again when they end.
type placer interface {
	// Head is an address that the nodes can reach.
	Head() string
	Place(post WorkerConfig, count int)
	Notices() <-chan notice
	Close()
}

// notice is news from a placer.
type notice struct {
	// Head is in the first alone.
	Head string `json:"head"`
	// Room is how many of the workers fit on the cluster as it is, and Resources says what it has.
	Room      *int   `json:"room"`
	Resources string `json:"resources"`
	// Ended says how the worker of a slot did.
	Slot  int    `json:"slot"`
	Node  string `json:"node"`
	Ended string `json:"ended"`
	// Failure means that the placer can do no more.
	Failure string `json:"failure"`
}

type programKey struct{}

// program is the one that runs on the learner and on the nodes.
type program struct {
	version string
	join    func(ctx context.Context, c *config.Config, l *luggage, output io.Writer) (placer, error)
}

// WithProgram says that this program has the commands that nodes run, and gives its version.
func WithProgram(ctx context.Context, version string) context.Context {
	return context.WithValue(ctx, programKey{}, program{version, startRay})
}

// hub has workers placed, and takes their calls.
type hub struct {
	version string
	placer  placer
	life    context.Context
	end     context.CancelFunc
	traffic traffic
}

// callers says how many workers to place, and what to do with one that calls, or with a host that lacks the token.
type callers struct {
	count    int
	attend   func(*link[word, news])
	stranger func(host string)
}

// open joins the cluster, and sends it this program and the files in a manifest.
func (h *hub) open(ctx context.Context, c *config.Config, carried manifest, output io.Writer, who callers) error {
	self, isProgram := ctx.Value(programKey{}).(program)
	if !isProgram {
		return finding.Refuse("the nodes of a cluster run this same program, which must therefore have Surefoot's commands",
			"Register your worlds, call cli.Main(), and give it: train WORLD --set cluster=ray")
	}
	luggage, err := packLuggage(carried)
	if err != nil {
		return err
	}
	defer luggage.discard()
	if h.placer, err = self.join(ctx, c, luggage, output); err != nil {
		return err
	}
	h.version = self.version
	h.life, h.end = context.WithCancel(context.WithoutCancel(ctx))
	listener, address, err := listen(c.Ray.Listen, h.placer.Head())
	if err != nil {
		h.Close()
		return err
	}
	post := WorkerConfig{Address: address, Token: rand.Text()}
	context.AfterFunc(h.life, func() { _ = listener.Close() })
	go h.admit(listener, post.Token, who)
	h.placer.Place(post, who.count)
	return nil
}

// Close ends the workers. It may be called again.
func (h *hub) Close() {
	if h.life.Err() == nil {
		h.end()
		h.placer.Close()
	}
}

// listen opens the learner's port, and gives the address by which the nodes are to call it.
func listen(wanted, head string) (_ net.Listener, address string, err error) {
	host, port, _ := net.SplitHostPort(cmp.Or(wanted, ":0"))
	own := host
	if host == "" || net.ParseIP(host).IsUnspecified() {
		route, err := net.Dial("udp", head) // which sends nothing
		if err != nil {
			return nil, "", finding.Refuse("cannot tell this machine's address in the cluster: "+err.Error(), "Give it: --set ray.listen=IP:PORT")
		}
		own, _, _ = net.SplitHostPort(route.LocalAddr().String())
		_ = route.Close()
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, own), port))
	if err != nil {
		return nil, "", finding.Refuse("cannot listen for workers: "+err.Error(), "Choose another address: --set ray.listen=IP:PORT")
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return listener, net.JoinHostPort(own, port), nil
}

// admit takes calls until the listener closes.
func (h *hub) admit(listener net.Listener, token string, who callers) {
	settings, strangers := secure(token), make(chan struct{}, mostStrangers)
	for {
		strangers <- struct{}{}
		raw, err := listener.Accept()
		if err != nil {
			<-strangers
			if h.life.Err() != nil {
				return
			}
			time.Sleep(beatEvery / 10) // as when there are too many open files
			continue
		}
		go func() {
			conn := tls.Server(patientConn{raw, &h.traffic}, settings)
			defer func() { _ = raw.Close() }()
			defer context.AfterFunc(h.life, func() { _ = raw.Close() })()
			giveUp := time.AfterFunc(silence, func() { _ = raw.Close() })
			err := conn.Handshake()
			giveUp.Stop()
			<-strangers
			if err == nil {
				who.attend(newLink[word, news](conn))
			} else if err == errToken || strings.Contains(err.Error(), "bad certificate") { //nolint:errorlint // TLS gives it as it is
				host, _, _ := net.SplitHostPort(raw.RemoteAddr().String())
				who.stranger(host)
			}
		}()
	}
}

// speak sends the words in an outbox, and heartbeats between them.
func speak(l *link[word, news], outbox <-chan word, gone <-chan struct{}) {
	for ticks := time.Tick(beatEvery); ; {
		var message word
		select {
		case message = <-outbox:
		case <-ticks:
		case <-gone:
			return
		}
		if l.send(message) != nil {
			return
		}
	}
}

// mismatch says why a worker is of no use, if it is another build.
func (h *hub) mismatch(caller hello) string {
	if caller.Version == h.version {
		return ""
	}
	return fmt.Sprintf("it has Surefoot %.100s, and the learner has %s\n", caller.Version, h.version) +
		"The learner's own program is sent only to nodes of its system and processor. On others, install the same version."
}

// cpus says what a worker asks Ray for.
func cpus(c *config.Config) string {
	if c.Ray.CPUs == 1 {
		return "1 CPU"
	}
	return fmt.Sprint(c.Ray.CPUs, " CPUs")
}

func isFull(room notice) bool { return room.Room != nil && *room.Room == 0 }

// awaiting says what is being waited for, which is room if there is none.
func awaiting(c *config.Config, room notice, what string, lasted time.Duration) string {
	if isFull(room) {
		what = fmt.Sprintf("room on the cluster: a worker needs %s, and %s", cpus(c), room.Resources)
	}
	return fmt.Sprintf("Waiting for %s (%v so far)", what, lasted.Truncate(time.Second))
}

// noWorker says why a wait for a worker has been given up.
func noWorker(c *config.Config, room notice, lastEnd string) (headline string, lines []string) {
	return fmt.Sprintf("there has been no worker for %v", c.Ray.Patience), []string{
		fmt.Sprintf("Each needs %s, and %s.", cpus(c), cmp.Or(room.Resources, "Ray has not said what it has")), lastEnd,
		"If nodes are only slow to come, raise ray.patience.",
	}
}

func rayLost(why string) *finding.Finding {
	return finding.New(finding.Fault, "cluster.lost", "the connection to Ray has ended, and the workers with it", why)
}
