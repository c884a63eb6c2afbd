package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// maxHandshakes bounds the connections that have not yet proved that they have the token. Others wait.
const maxHandshakes = 256

// scheduler starts workers, and starts them again when they end.
type scheduler interface {
	// Head is an address that the nodes can reach.
	Head() string
	Place(placement WorkerConfig, count int)
	Notices() <-chan notice
	Close()
}

// notice is a message from a scheduler.
type notice struct {
	// Head is set only in the first notice.
	Head string `json:"head"`
	// Room is how many of the workers fit on the cluster as it is, and Resources says what it has.
	Room      *int   `json:"room"`
	Resources string `json:"resources"`
	// Ended says how the worker of Slot ended, on Node.
	Slot  int    `json:"slot"`
	Node  string `json:"node"`
	Ended string `json:"ended"`
	// Failure means that the scheduler has stopped.
	Failure string `json:"failure"`
}

type programKey struct{}

// program is this executable, which runs on the learner and on the nodes.
type program struct {
	version string
	join    func(ctx context.Context, c *config.Config, l *workArchive, output io.Writer) (scheduler, error)
}

// WithProgram says that this program has the commands that nodes run, and gives its version.
func WithProgram(ctx context.Context, version string) context.Context {
	return context.WithValue(ctx, programKey{}, program{version, startRay})
}

// coordinator asks the scheduler for workers, and accepts their connections.
type coordinator struct {
	version   string
	scheduler scheduler
	life      context.Context
	end       context.CancelFunc
	traffic   traffic
}

// workerOptions say how many workers to start, and what to do with one that connects, or with a host that lacks the
// token.
type workerOptions struct {
	count       int
	serveWorker func(*link[learnerMessage, workerMessage])
	rejected    func(host string)
}

// open joins the cluster, and sends it this program and the files in a manifest.
func (h *coordinator) open(
	ctx context.Context, c *config.Config, carried manifest, output io.Writer, o workerOptions,
) error {
	self, isProgram := ctx.Value(programKey{}).(program)
	if !isProgram {
		return finding.Refuse("the nodes of a cluster run this same program, which must therefore have Surefoot's commands",
			"Register your worlds, call cli.Main(), and give it: train WORLD --set cluster=ray")
	}
	workArchive, err := packArchive(carried)
	if err != nil {
		return err
	}
	defer workArchive.discard()
	if h.scheduler, err = self.join(ctx, c, workArchive, output); err != nil {
		return err
	}
	h.version = self.version
	h.life, h.end = context.WithCancel(context.WithoutCancel(ctx))
	listener, address, err := listen(c.Ray.Listen, h.scheduler.Head())
	if err != nil {
		h.Close()
		return err
	}
	placement := WorkerConfig{Address: address, Token: rand.Text()}
	context.AfterFunc(h.life, func() { _ = listener.Close() })
	go h.admit(listener, placement.Token, o)
	h.scheduler.Place(placement, o.count)
	return nil
}

// Close ends the workers. It may be called again.
func (h *coordinator) Close() {
	if h.life.Err() == nil {
		h.end()
		h.scheduler.Close()
	}
}

// listen opens the learner's port, and gives the address that the nodes must connect to.
func listen(wanted, head string) (_ net.Listener, address string, err error) {
	host, port, _ := net.SplitHostPort(cmp.Or(wanted, ":0"))
	own := host
	if host == "" || net.ParseIP(host).IsUnspecified() {
		route, err := net.Dial("udp", head) // which sends nothing
		if err != nil {
			return nil, "", finding.Refuse("cannot tell this machine's address in the cluster: "+err.Error(),
				"Give it: --set ray.listen=IP:PORT")
		}
		own, _, _ = net.SplitHostPort(route.LocalAddr().String())
		_ = route.Close()
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, own), port))
	if err != nil {
		return nil, "", finding.Refuse("cannot listen for workers: "+err.Error(),
			"Choose another address: --set ray.listen=IP:PORT")
	}
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return listener, net.JoinHostPort(own, port), nil
}

// admit accepts connections until the listener closes.
func (h *coordinator) admit(listener net.Listener, token string, o workerOptions) {
	settings := tlsConfig(token)
	handshakes := make(chan struct{}, maxHandshakes)
	for {
		handshakes <- struct{}{}
		raw, err := listener.Accept()
		if err != nil {
			<-handshakes
			if h.life.Err() != nil {
				return
			}
			time.Sleep(heartbeat / 10) // as when there are too many open files
			continue
		}
		go func() {
			conn := tls.Server(idleTimeoutConn{raw, &h.traffic}, settings)
			defer func() { _ = raw.Close() }()
			defer context.AfterFunc(h.life, func() { _ = raw.Close() })()
			giveUp := time.AfterFunc(idleTimeout, func() { _ = raw.Close() })
			err := conn.Handshake()
			giveUp.Stop()
			<-handshakes
			if err == nil {
				o.serveWorker(newLink[learnerMessage, workerMessage](conn))
			} else if errors.Is(err, errToken) || strings.Contains(err.Error(), "bad certificate") {
				host, _, _ := net.SplitHostPort(raw.RemoteAddr().String())
				o.rejected(host)
			}
		}()
	}
}

// sendLoop sends the messages in an outbox, and heartbeats between them.
func sendLoop(l *link[learnerMessage, workerMessage], outbox <-chan learnerMessage, gone <-chan struct{}) {
	for ticks := time.Tick(heartbeat); ; {
		var message learnerMessage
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

// mismatch explains why a worker of another version cannot be used. It is empty for the same version.
func (h *coordinator) mismatch(caller hello) string {
	if caller.Version == h.version {
		return ""
	}
	return fmt.Sprintf("it has Surefoot %.100s, and the learner has %s\n", caller.Version, h.version) +
		"The learner's executable is sent only to nodes with its operating system and architecture. " +
		"On others, install the same version."
}

// cpus says what a worker asks Ray for.
func cpus(c *config.Config) string {
	if c.Ray.CPUs == 1 {
		return "1 CPU"
	}
	return fmt.Sprint(c.Ray.CPUs, " CPUs")
}

func isFull(room notice) bool { return room.Room != nil && *room.Room == 0 }

// awaiting says what is being waited for. On a full cluster, that is free resources.
func awaiting(c *config.Config, room notice, what string, lasted time.Duration) string {
	if isFull(room) {
		what = fmt.Sprintf("room on the cluster: a worker needs %s, and %s", cpus(c), room.Resources)
	}
	return fmt.Sprintf("Waiting for %s (%v so far)", what, lasted.Truncate(time.Second))
}

// noWorker says why a wait for a worker has been given up.
func noWorker(c *config.Config, room notice, lastEnd string) (headline string, lines []string) {
	return fmt.Sprintf("there has been no worker for %v", c.Ray.Patience), []string{
		fmt.Sprintf("Each needs %s, and %s.", cpus(c), cmp.Or(room.Resources, "Ray has not said what it has")),
		lastEnd,
		"If nodes are only slow to come, raise ray.patience.",
	}
}

func rayLost(why string) *finding.Finding {
	return finding.New(finding.Fault, "cluster.lost", "the connection to Ray has ended, and the workers with it", why)
}
