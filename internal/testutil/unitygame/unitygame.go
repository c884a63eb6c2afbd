// Package unitygame stands in for the Unity engine in tests and benchmarks: it is the client of ML-Agents' protocol.
// It shares no code with the trainer's side, and mlagents-learn can train its games too.
package unitygame

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
)

// Client calls a trainer, on one connection.
type Client struct {
	// URL is that of the one method.
	URL     string
	address string
	conn    *http.ClientConn
}

// NewClient makes one for an address such as localhost:5004. It connects with its first call.
func NewClient(address string) *Client {
	return &Client{URL: "http://" + address + "/communicator_objects.UnityToExternalProto/Exchange", address: address}
}

func (c *Client) dial() (err error) {
	transport := &http.Transport{Protocols: new(http.Protocols), DisableCompression: true}
	transport.Protocols.SetUnencryptedHTTP2(true)
	c.conn, err = transport.NewClientConn(context.Background(), "http", c.address)
	return err
}

// Close disconnects.
func (c *Client) Close() {
	if c.conn != nil {
		_ = c.conn.Close()
	}
}

// Post makes a call with any body, and gives the answer's message. If the call fails, it disconnects, as Unity does.
func (c *Client) Post(body []byte) (message []byte, err error) {
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if c.conn == nil {
		if err := c.dial(); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequest(http.MethodPost, c.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	response, err := c.conn.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if message, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	maps.Copy(response.Header, response.Trailer)
	if status := response.Header.Get("Grpc-Status"); status != "0" {
		text, _ := url.PathUnescape(response.Header.Get("Grpc-Message"))
		return nil, fmt.Errorf("status %s: %s", status, text)
	}
	return message[5:], nil
}

// ErrQuit means that the trainer has told the game to quit.
var ErrQuit = errors.New("the trainer said goodbye")

// Exchange sends a message, and reads the answer.
func (c *Client) Exchange(message []byte) (Reply, error) {
	answer, err := c.Post(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...))
	if err != nil {
		return Reply{}, err
	}
	reply := ReadReply(answer)
	if reply.Quit {
		c.Close()
		return reply, ErrQuit
	}
	return reply, nil
}

// Connect makes the two calls of the handshake. The reply is a reset, with the seed.
func (c *Client) Connect() (Reply, error) {
	hello, err := c.Exchange(Hello("1.5.0", "3.0.0"))
	if err != nil {
		return hello, err
	}
	reset, err := c.Exchange(Header(200))
	reset.Seed = hello.Seed
	return reset, err
}

// Scene is what a game has of the engine.
type Scene struct {
	*rand.Rand
	Parameters map[string]float32
	// Actions has the latest of each agent, by its id.
	Actions map[int][]float32

	agents     []Agent
	statistics []Statistic
}

// Send adds to this tick's message.
func (s *Scene) Send(a Agent) { s.agents = append(s.agents, a) }

// Record adds a statistic to it.
func (s *Scene) Record(statistic Statistic) { s.statistics = append(s.statistics, statistic) }

// Game is the scripts of a scene. The trainer is called after each tick in which an agent was sent.
type Game interface {
	Reset(*Scene)
	Tick(*Scene)
}

// Play runs a game until the trainer ends it.
func (c *Client) Play(game Game) error {
	var encoder Encoder
	reply, err := c.Connect()
	s := &Scene{
		Rand: rand.New(rand.NewPCG(uint64(reply.Seed), 0)), Parameters: map[string]float32{}, Actions: map[int][]float32{},
	}
	for ; err == nil; reply, err = c.Exchange(encoder.Step(s.agents, s.statistics...)) {
		maps.Copy(s.Parameters, reply.Parameters)
		for _, a := range s.agents {
			if !a.Done && !reply.Reset {
				s.Actions[a.ID], reply.Actions[a.Key] = reply.Actions[a.Key][0], reply.Actions[a.Key][1:]
			}
		}
		s.agents, s.statistics = s.agents[:0], s.statistics[:0]
		if reply.Reset {
			game.Reset(s)
		}
		for len(s.agents) == 0 {
			game.Tick(s)
		}
	}
	return err
}

// Argument gives the word that follows a flag on this program's command line, or nothing.
func Argument(flag string) string {
	if i := slices.Index(os.Args[:len(os.Args)-1], flag); i >= 0 {
		return os.Args[i+1]
	}
	return ""
}

// RunIfStarted makes this program a build, if a trainer has started it as one. It then does not return.
func RunIfStarted(game func() Game) {
	port := Argument("--mlagents-port")
	if port == "" {
		return
	}
	if err := NewClient("localhost:" + port).Play(game()); !errors.Is(err, ErrQuit) {
		fmt.Println(err)
		os.Exit(1)
	}
	os.Exit(0)
}
