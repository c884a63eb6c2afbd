package game

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

const (
	execPrefix, listenPrefix = "exec:", "listen:"
	defaultPort              = "11711"

	tokenVariable = "SUREFOOT_TOKEN"
	// minTokenLength applies when other machines can reach the port.
	minTokenLength = 16
)

// IsExec reports whether an environment is a game that the trainer starts.
func IsExec(environment string) bool { return strings.HasPrefix(environment, execPrefix) }

// IsListen reports whether an environment is the games that call the trainer.
func IsListen(environment string) bool { return strings.HasPrefix(environment, listenPrefix) }

// Anchor makes the path in an exec: environment absolute, if its program is found from the given folder.
func Anchor(environment, folder string) string {
	if !IsExec(environment) {
		return environment
	}
	program, rest := cutProgram(environment[len(execPrefix):], folder)
	whole, err := filepath.Abs(filepath.Join(folder, program))
	if err != nil || filepath.IsAbs(program) || !isProgram(whole) {
		return environment
	}
	if strings.ContainsFunc(whole, func(r rune) bool { return unicode.IsSpace(r) || r == '"' || r == '\'' }) {
		whole = `"` + strings.ReplaceAll(whole, `"`, `"'"'"`) + `"`
	}
	return execPrefix + whole + rest
}

// cutProgram splits a command line after its program, which is all of it if that names a file.
func cutProgram(line, folder string) (program, rest string) {
	if isProgram(filepath.Join(folder, line)) || filepath.IsAbs(line) && isProgram(line) {
		return line, ""
	}
	program, rest, _ = cutWord(line)
	return program, rest
}

func isProgram(path string) bool {
	for _, ending := range programSuffixes {
		if info, err := os.Stat(path + ending); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// cutWord takes the first word off a line. Quotes keep spaces in it. Nothing else is special, so
// Windows' paths need no escaping.
func cutWord(line string) (word, rest string, closed bool) {
	var kept strings.Builder
	var quote rune
	line = strings.TrimLeftFunc(line, unicode.IsSpace)
	for i, r := range line {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote == 0 && unicode.IsSpace(r):
			return kept.String(), line[i:], true
		default:
			kept.WriteRune(r)
		}
	}
	return kept.String(), "", quote == 0
}

// command gives an exec: environment's program and its arguments.
func command(environment string) ([]string, error) {
	program, rest := cutProgram(environment[len(execPrefix):], ".")
	if program == "" {
		return nil, finding.Refuse("exec: names no program",
			"Write it as exec:./game, or with arguments as \"exec:./game -nullrhi\"")
	}
	words := []string{program}
	for strings.TrimSpace(rest) != "" {
		word, after, closed := cutWord(rest)
		if !closed {
			return nil, finding.Refuse("a quote is never closed in " + environment)
		}
		words = append(words, word)
		rest = after
	}
	return words, nil
}

// address parses a listen: environment. It refuses an address that other machines can reach, unless there is a long
// token. It takes no host name but localhost, since a name could stand for any address.
func address(environment, token string) (netip.AddrPort, error) {
	written := environment[len(listenPrefix):]
	ip, port, err := net.SplitHostPort(written)
	if err != nil {
		port = cmp.Or(written, defaultPort)
	}
	if ip == "" || ip == "localhost" {
		ip = "127.0.0.1"
	}
	at, err := netip.ParseAddrPort(net.JoinHostPort(ip, port))
	if err != nil {
		return at, finding.Refuse(fmt.Sprintf("%q is not an address to listen at", written),
			"Write an IP address and a port, as in listen:127.0.0.1:"+defaultPort+", which is what listen: alone means.")
	}
	if !at.Addr().IsLoopback() && len(token) < minTokenLength {
		return at, finding.Refuse(
			fmt.Sprintf("other machines could reach %s, so a token of at least %d characters is required", at, minTokenLength),
			"Set "+tokenVariable+" to the same secret for the trainer and for each game.",
			fmt.Sprintf("For games on this machine alone: listen:127.0.0.1:%d", at.Port()))
	}
	return at, nil
}
