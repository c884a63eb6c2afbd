package board

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net"
	"net/http"
	"net/netip"
	"strings"
)

// tokenPrefix begins the path of a request that carries a token. A cookie would not do, since a
// browser sends it to every port of 127.0.0.1, whoever listens there.
const tokenPrefix = "/token/"

// access decides which requests are answered. Each board has a new token, so one that leaks through an old log, or to
// the next program on the port, is useless. A page that has sent the token is given the key, which it keeps and never
// sends. From the key and the public nonce, it works out the token of each later board on the same port.
type access struct {
	key          []byte
	nonce, token string
}

func newAccess(secret []byte, address string) access {
	a := access{key: sign(secret, address), nonce: rand.Text()}
	a.token = hex.EncodeToString(sign(a.key, a.nonce)[:16])
	return a
}

func sign(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// guard passes on the requests that may be answered, without their tokens. The page's own files need
// none: they say nothing of any run.
func (a access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token, prefix := "", ""
		if rest, ok := strings.CutPrefix(r.URL.Path, tokenPrefix); ok {
			token, _, _ = strings.Cut(rest, "/")
			prefix = tokenPrefix + token
		}
		path := r.URL.Path[len(prefix):]
		site := r.Header.Get("Sec-Fetch-Site")
		switch {
		case !isLoopback(r.Host):
			http.Error(w, "The board answers only as localhost or 127.0.0.1.", http.StatusForbidden)
		case path == "":
			http.Redirect(w, r, prefix+"/", http.StatusFound)
		case !strings.HasPrefix(path, "/api/"):
			http.StripPrefix(prefix, pageFiles).ServeHTTP(w, r)
		case site == "cross-site" || site == "same-site":
			http.Error(w, "The board answers only its own page.", http.StatusForbidden)
		case path == "/api/nonce":
			jsonHandler(func(*http.Request) (any, error) { return a.nonce, nil }).ServeHTTP(w, r)
		case !hmac.Equal([]byte(token), []byte(a.token)):
			http.Error(w, "Use the address that the board printed, which has its token.", http.StatusUnauthorized)
		case path == "/api/key":
			jsonHandler(func(*http.Request) (any, error) { return a.key, nil }).ServeHTTP(w, r)
		default:
			http.StripPrefix(prefix, next).ServeHTTP(w, r)
		}
	})
}

// isLoopback guards against DNS rebinding. Any port is allowed, so that an SSH tunnel works.
func isLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
