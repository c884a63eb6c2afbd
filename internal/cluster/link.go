package cluster

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// Each end sends a message at every heartbeat, and disconnects if nothing comes for idleTimeout.
const heartbeat = time.Second

var idleTimeout = 10 * time.Second // tests shorten it

var errToken = errors.New("the other end does not have this run's token")

// tlsConfig gives the TLS settings of both ends. Each proves that it has the key that follows from
// the token, so the token itself never crosses the connection, and all that does is encrypted.
func tlsConfig(token string) *tls.Config {
	seed := sha256.Sum256([]byte("surefoot cluster " + token))
	key := ed25519.NewKeyFromSeed(seed[:])
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, key.Public(), key)
	if err != nil {
		panic(err) // no input can cause it
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		// The key is checked below, in place of a chain of certificates.
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true, SessionTicketsDisabled: true,
		DynamicRecordSizingDisabled: true,
		VerifyConnection: func(s tls.ConnectionState) error {
			if len(s.PeerCertificates) == 0 || !key.Public().(ed25519.PublicKey).Equal(s.PeerCertificates[0].PublicKey) {
				return errToken
			}
			return nil
		},
	}
}

// traffic counts the bytes that cross some connections.
type traffic struct{ in, out atomic.Int64 }

// idleTimeoutConn fails only when no byte at all has come for a while, so a message may be of any size.
type idleTimeoutConn struct {
	net.Conn
	traffic *traffic
}

func (c idleTimeoutConn) Read(into []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(idleTimeout))
	n, err := c.Conn.Read(into)
	c.traffic.in.Add(int64(n))
	return n, err
}

func (c idleTimeoutConn) Write(from []byte) (int, error) {
	n, err := c.Conn.Write(from)
	c.traffic.out.Add(int64(n))
	return n, err
}

// link sends messages of type Out, and receives those of type In.
type link[Out, In any] struct {
	conn    *tls.Conn
	decoder *gob.Decoder

	sending sync.Mutex
	encoder *gob.Encoder
}

func newLink[Out, In any](conn *tls.Conn) *link[Out, In] {
	return &link[Out, In]{conn: conn, decoder: gob.NewDecoder(bufio.NewReader(conn)), encoder: gob.NewEncoder(conn)}
}

// send may be called from any goroutine. It waits for no longer than the link stays open.
func (l *link[Out, In]) send(message Out) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	return l.encoder.Encode(&message)
}

func (l *link[Out, In]) receive() (message In, err error) {
	err = l.decoder.Decode(&message)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("nothing came from it for %v", idleTimeout)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("its connection closed")
	}
	return message, err
}

// close skips TLS's closing message, since the other end may be gone.
func (l *link[Out, In]) close() { _ = l.conn.NetConn().Close() }
