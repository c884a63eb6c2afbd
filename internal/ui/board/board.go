// Package board serves the web dashboard, which shows the runs beneath a folder: their curves, findings, inputs and
// play. It answers only on loopback, to a browser that has its token. It writes nothing in the runs.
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
	"time"
)

//go:embed page
var page embed.FS

var pageFiles = func() http.Handler {
	files, _ := fs.Sub(page, "page")
	return http.FileServerFS(files)
}()

// The Windows registry may give these other types, and a browser refuses a module of the wrong type.
func init() {
	_ = mime.AddExtensionType(".js", "text/javascript")
	_ = mime.AddExtensionType(".css", "text/css")
}

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Board serves one folder of runs, which need not exist yet.
type Board struct {
	// Explain, if set, gives the manual's entry for a finding's code.
	Explain func(code string) (string, error)

	listener net.Listener
	access   access
	catalog  *catalog
	viewers  *viewers
	reading  chan struct{} // a semaphore for requests that read metrics
	playing  chan struct{} // and one for those that run a world
}

// The most requests at once that read metrics, and that run a world.
const maxReading, maxPlaying = 2, 2

// New makes the board for the runs in a folder and beneath it. A browser that has been let into one board
// is let into later ones that have the same secret and address.
func New(dir string, listener net.Listener, secret []byte) *Board {
	return &Board{
		listener: listener,
		access:   newAccess(secret, listener.Addr().String()),
		catalog:  &catalog{root: dir},
		viewers:  &viewers{closing: make(chan struct{})},
		reading:  make(chan struct{}, maxReading),
		playing:  make(chan struct{}, maxPlaying),
	}
}

// URL is the page's address, with the token that lets its holder in.
func (b *Board) URL() string {
	return "http://" + b.listener.Addr().String() + tokenPrefix + b.access.token + "/"
}

// Serve answers until ctx ends, and then until the open pages have seen how the runs stand.
func (b *Board) Serve(ctx context.Context) error {
	server := &http.Server{Handler: b.handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() {
		b.catalog.expire()
		b.viewers.notifyClosing()
		_ = server.Close()
	})()
	err := server.Serve(b.listener)
	b.awaitWorlds()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (b *Board) handler() http.Handler {
	api := http.NewServeMux()
	api.Handle("GET /api/runs", jsonHandler(b.runs))
	api.Handle("GET /api/inputs", jsonHandler(b.inputs))
	api.Handle("GET /api/settings", jsonHandler(b.settings))
	api.Handle("GET /api/finding", jsonHandler(b.finding))
	api.Handle("GET /api/code", jsonHandler(b.code))
	api.Handle("GET /api/trace", jsonHandler(b.trace))
	api.Handle("GET /api/sweep", jsonHandler(b.sweep))
	api.Handle("GET /api/tournament", jsonHandler(b.tournament))
	api.Handle("GET /api/closing", b.viewers)
	api.HandleFunc("GET /api/curves", b.curves)
	api.HandleFunc("GET /api/play", b.play)
	guarded := b.access.guard(api)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff",
			"Referrer-Policy": "no-referrer", "Cross-Origin-Resource-Policy": "same-origin",
			"Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		guarded.ServeHTTP(w, r)
	})
}

// statusError is an error with the HTTP status that goes with it.
type statusError struct {
	status int
	text   string
}

func (r *statusError) Error() string { return r.text }

func refuse(status int, format string, values ...any) error {
	return &statusError{status, fmt.Sprintf(format, values...)}
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusUnprocessableEntity
	if r, ok := errors.AsType[*statusError](err); ok {
		status = r.status
	}
	http.Error(w, err.Error(), status)
}

// jsonHandler answers with JSON, or with 304 Not Modified if the page has that already.
type jsonHandler func(*http.Request) (any, error)

func (h jsonHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := h(r)
	var body []byte
	if err == nil {
		body, err = json.Marshal(value)
	}
	if err != nil {
		fail(w, err)
		return
	}
	tag := `"` + digest(body) + `"`
	w.Header().Set("ETag", tag)
	if r.Header.Get("If-None-Match") == tag {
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
