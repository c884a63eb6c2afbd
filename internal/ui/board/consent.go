package board

import (
	"crypto/sha256"
	"fmt"
	"net/http"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// consentHeader is on the requests that run a world's code, and holds the digest of the code that the user was
// shown. No link or form can send it, and a browser lets another site's script send it only if CORS allows, which
// the board never does.
const consentHeader = "Surefoot-Run-World"

// codeKeys are the settings that name code, or say where it is found.
var codeKeys = []string{
	"environment", "opponent", "python.executable", "python.path", "python.wrappers", "python.mask",
	"python.legal_actions", "python.observation_space", "python.action_space",
}

// code is what would be run, for the user to see before agreeing to it.
type code struct {
	// Settings are keys and their values, which are never shortened.
	Settings [][2]string `json:"settings"`
	Digest   string      `json:"digest"`
}

func codeOf(settings config.Settings) code {
	c := code{Settings: [][2]string{}}
	for _, key := range codeKeys {
		if settings[key] == nil {
			continue
		}
		if text := textOf(settings[key]); text != "" && text != "[]" {
			c.Settings = append(c.Settings, [2]string{key, text})
		}
	}
	c.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", c.Settings)))
	return c
}

// playCode is what Play runs.
func (r *run) playCode() (code, error) {
	settings, err := r.readSettings()
	return codeOf(settings), err
}

// replayCode is what the replay of a report runs. A report has settings of its own, which may not be its run's.
func (r *run) replayCode(report string) (code, error) {
	stored, err := rundir.ReadReport(r.file(report))
	if err != nil {
		return code{}, err
	}
	shared, err := rundir.ReportSettings(r.file(report), stored)
	delete(shared.Settings, "opponent") // every move is in the episode log
	return codeOf(shared.Settings), err
}

func (b *Board) code(request *http.Request) (any, error) {
	r, err := b.catalog.run(request.FormValue("run"))
	if err != nil {
		return nil, err
	}
	return r.playCode()
}

// checkConsent refuses a request unless the user has agreed to the code that would be run now.
func checkConsent(request *http.Request, toRun func() (code, error)) error {
	origin, agreed := request.Header.Get("Origin"), request.Header.Get(consentHeader)
	if request.Method != http.MethodGet || agreed == "" || origin != "" && origin != "http://"+request.Host {
		return refuse(http.StatusForbidden, "a world is run only when the board's own page asks")
	}
	c, err := toRun()
	if err == nil && c.Digest != agreed {
		return refuse(http.StatusConflict, "the run now names other code than was shown, so none was run")
	}
	return err
}
