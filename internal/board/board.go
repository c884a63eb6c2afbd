// Package board serves the page on which runs are seen. It writes nothing.
package board

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

//go:embed page
var page embed.FS

func init() { // Windows may have other types for them in its registry, and a module needs this one
	_ = mime.AddExtensionType(".js", "text/javascript")
	_ = mime.AddExtensionType(".css", "text/css")
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Board is the handler for one folder of runs, which need not exist yet.
type Board struct {
	// Explain, if set, gives the manual's entry for a finding's code.
	Explain func(code string) (string, error)

	catalog *catalog
	routes  *http.ServeMux
	reading chan struct{} // a place for each request that reads metrics
	playing chan struct{} // and for each that runs a world
}

// The most requests at once that read metrics, and that run a world.
const mostReading, mostPlaying = 2, 2

// New makes the board for the runs in a folder and beneath it.
func New(dir string) *Board {
	b := &Board{catalog: &catalog{root: dir}, routes: http.NewServeMux(), reading: make(chan struct{}, mostReading), playing: make(chan struct{}, mostPlaying)}
	files, _ := fs.Sub(page, "page")
	b.routes.Handle("GET /", http.FileServerFS(files))
	b.routes.Handle("GET /api/runs", answer(b.runs))
	b.routes.Handle("GET /api/inputs", answer(b.inputs))
	b.routes.Handle("GET /api/settings", answer(b.settings))
	b.routes.Handle("GET /api/finding", answer(b.finding))
	b.routes.Handle("GET /api/trace", answer(b.trace))
	b.routes.Handle("GET /api/sweep", answer(b.sweep))
	b.routes.HandleFunc("GET /api/curves", b.curves)
	b.routes.HandleFunc("GET /api/play", b.play)
	return b
}

// Serve answers on a listener until ctx ends.
func (b *Board) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: b, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := server.Serve(listener)
	b.awaitWorlds()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// ServeHTTP implements http.Handler.
func (b *Board) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
		"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
	} {
		w.Header().Set(name, value)
	}
	switch site := r.Header.Get("Sec-Fetch-Site"); {
	case !isLoopback(r.Host):
		http.Error(w, "The board answers only as localhost or 127.0.0.1.", http.StatusForbidden)
	case strings.HasPrefix(r.URL.Path, "/api/") && (site == "cross-site" || site == "same-site"):
		http.Error(w, "The board answers only its own page.", http.StatusForbidden)
	default:
		b.routes.ServeHTTP(w, r)
	}
}

// isLoopback keeps out a site that has pointed its own name at this machine. Any port will do, for a tunnel's sake.
func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// refusal is an error with the status that goes with it.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func refuse(status int, format string, values ...any) error {
	return &refusal{status, fmt.Sprintf(format, values...)}
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusUnprocessableEntity
	if r, ok := errors.AsType[*refusal](err); ok {
		status = r.status
	}
	http.Error(w, err.Error(), status)
}

// answer is a handler that gives JSON, or nothing if the page has that already.
type answer func(*http.Request) (any, error)

func (a answer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := a(r)
	var body []byte
	if err == nil {
		body, err = json.Marshal(value)
	}
	if err != nil {
		fail(w, err)
		return
	}
	tag := `"` + digest(body) + `"`
	if w.Header().Set("ETag", tag); r.Header.Get("If-None-Match") == tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
}

func digest(data []byte) string {
	hash := fnv.New64a()
	hash.Write(data)
	return fmt.Sprintf("%x", hash.Sum64())
}
