package game

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// hello is a game's first message, which describes it.
type hello struct {
	env.Spec
	Name  string `json:"name"`
	Token string `json:"token"`
	// Options gives the type of each env.NAME setting that the game takes.
	Options map[string]string `json:"options"`
}

var errOtherProtocol = errors.New("it does not speak Surefoot's protocol")

// readHello reads the magic, the version and the hello. With an error it still gives what it could read, since the
// token shows whether the caller is the user's game.
func readHello(r io.Reader) (h hello, err error) {
	opening := make([]byte, len(magic)+4+headerSize)
	n, _ := io.ReadAtLeast(r, opening[:len(magic)], 1)
	if n == 0 {
		return h, fmt.Errorf("%w: it said nothing", errOtherProtocol)
	} else if !strings.HasPrefix(magic, string(opening[:n])) {
		return h, fmt.Errorf("%w: it began with %q", errOtherProtocol, opening[:n])
	}
	more, err := io.ReadFull(r, opening[n:])
	n += more
	if !strings.HasPrefix(string(opening), magic) {
		return h, fmt.Errorf("%w: it began with %q", errOtherProtocol, opening[:min(n, len(magic))])
	}
	if err == nil {
		err = h.read(r, opening[len(magic)+4:])
	} else {
		err = fmt.Errorf("its opening is too short: it ended after %d bytes", n)
	}
	if spoken := little.Uint32(opening[len(magic):]); spoken != version && n >= len(magic)+4 {
		err = fmt.Errorf("it speaks version %d of the protocol, and this trainer speaks version %d; "+
			"build it with this release's sdk/surefoot.h", spoken, version)
	}
	return h, err
}

func (h *hello) read(r io.Reader, header []byte) error {
	kind, size := parseHeader(header)
	if kind != helloMessage {
		return fmt.Errorf("its first message is of kind %d, and not a hello", kind)
	}
	body, err := readBody(r, nil, size, maxHello)
	if launcher.IsMalformed(err) {
		return err
	} else if err != nil {
		return fmt.Errorf("its hello is too short: it ended after %d of %d bytes", len(body), size)
	}
	if err := json.Unmarshal(body, h); err != nil {
		return fmt.Errorf("its hello cannot be read: %w", err)
	}
	return nil
}

// title names the game in a message.
func (h *hello) title() string {
	if h.Name == "" {
		return "the game"
	}
	return fmt.Sprintf("the game %.60q", h.Name)
}

// settingsError is env.NAME settings that a game does not take.
type settingsError struct{ error }

// welcome makes the message that gives the game its env.NAME settings, and asks for its state.
func (h *hello) welcome(settings map[string]any, wantsState bool) ([]byte, error) {
	m, body := beginMessage(nil, welcomeMessage)
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		number, text := asOption(settings[name])
		problem := ""
		switch kind, declared := h.Options[name]; {
		case len(h.Options) == 0:
			problem = "the game declares no settings"
		case !declared:
			nearest := config.Nearest(name, slices.Sorted(maps.Keys(h.Options)))
			problem = "the game has no such setting; the nearest is env." + nearest
		case kind == "number" && math.IsNaN(number):
			problem = "the game takes a number, true or false"
		case strings.ContainsRune(name+text, 0):
			problem = "a game's text cannot hold a zero byte"
		}
		if problem != "" {
			problems = append(problems, fmt.Errorf("env.%s = %s: %s", name, config.Format(settings[name]), problem))
		}
		m = appendOption(m, optionRecord, name, settings[name])
	}
	if problems != nil {
		return nil, settingsError{errors.Join(problems...)}
	}
	if wantsState {
		m = finishMessage(beginMessage(m, wantsStateRecord))
	}
	return finishMessage(m, body), nil
}

// appendOption writes the record of a setting or of a parameter.
func appendOption(m []byte, kind byte, name string, value any) []byte {
	number, text := asOption(value)
	m, record := beginMessage(m, kind)
	m = little.AppendUint32(little.AppendUint64(m, math.Float64bits(number)), uint32(len(name)))
	return finishMessage(append(append(m, name...), text...), record)
}

// asOption gives a setting as a number and as text. The number is NaN if the setting is not one.
func asOption(value any) (number float64, text string) {
	number = math.NaN()
	switch v := value.(type) {
	case string:
		return number, v
	case bool:
		number = map[bool]float64{true: 1}[v]
	case int:
		number = float64(v)
	case int64:
		number = float64(v)
	case float64:
		number = v
	}
	return number, config.Format(value)
}
