package unityyaml

import (
	"cmp"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// equivalent is what to type in place of one of mlagents-learn's flags.
type equivalent struct {
	// words may hold the placeholder, which is replaced by the flag's value.
	words, placeholder string
	remark             string
}

const (
	resumeRemark  = "a run holds its own settings"
	restartRemark = "a game that crashes is started again; to stop instead"
)

var equivalents = map[string]equivalent{
	"run-id":          {"--out results/ID", "ID", ""},
	"results-dir":     {"--out FOLDER/NAME", "FOLDER", ""},
	"initialize-from": {"--from results/ID", "ID", ""},
	"resume":          {"surefoot resume RUN", "", resumeRemark},
	"load":            {"surefoot resume RUN", "", resumeRemark},
	"inference":       {"surefoot eval RUN", "", "to play without learning"},
	"deterministic":   {"surefoot eval RUN --noise 0", "", "training always explores; for the best actions"},
	"force":           {"", "", "a run is never overwritten; delete its folder, or give another with --out"},
	"train":           {"", "", "leave it out"},
	"torch":           {"", "", "leave it out"},
	"tensorflow":      {"", "", "leave it out"},
	"debug":           {"", "", "leave it out; what the game prints is always kept in the run's folder"},
	"torch-device":    {"--set device=cpu", "", "a GPU is used if it is faster; to prevent that"},

	"env":          {"--set environment=unity:PATH", "PATH", ""},
	"env-args":     {"--set unity.args=FIRST,SECOND", "", ""},
	"num-envs":     {"--set worlds=N", "N", ""},
	"num-areas":    {"--set unity.areas=N", "N", ""},
	"base-port":    {"--set unity.base_port=N", "N", ""},
	"timeout-wait": {"--set guard.step_timeout=N --set guard.start_timeout=N", "N", ""},

	"max-lifetime-restarts":        {"--set guard.on_fault=stop", "", restartRemark},
	"restarts-rate-limit-n":        {"--set guard.on_fault=stop", "", restartRemark},
	"restarts-rate-limit-period-s": {"--set guard.on_fault=stop", "", restartRemark},

	"no-graphics":         {"--set unity.headless=true", "", ""},
	"no-graphics-monitor": {"--set unity.watch_first=true", "", ""},
	"time-scale":          {"--set unity.time_scale=N", "N", ""},
	"width":               {"--set unity.width=N", "N", ""},
	"height":              {"--set unity.height=N", "N", ""},
	"quality-level":       {"--set unity.quality_level=N", "N", ""},
	"target-frame-rate":   {"--set unity.target_frame_rate=N", "N", ""},
	"capture-frame-rate":  {"--set unity.capture_frame_rate=N", "N", ""},
}

// FlagAdvice gives a line for each of mlagents-learn's flags among some arguments, unless the command has it too.
func FlagAdvice(args []string, has func(flag string) bool) (lines []string) {
	for i, arg := range args {
		written, value, hasValue := strings.Cut(arg, "=")
		flag, isFlag := strings.CutPrefix(written, "--")
		e, known := equivalents[flag]
		if !isFlag || !known || has(flag) {
			continue
		}
		if !hasValue && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			value = args[i+1]
		}
		lines = append(lines, written+": "+e.describe(value))
		if flag == "env-args" { // the rest are the game's
			break
		}
	}
	return lines
}

func (e equivalent) describe(value string) string {
	words := strings.Fields(e.words)
	for i, word := range words {
		if e.placeholder != "" {
			words[i] = shell.Quote(strings.Replace(word, e.placeholder, cmp.Or(value, e.placeholder), 1))
		}
	}
	if e.remark == "" || e.words == "" {
		return e.remark + strings.Join(words, " ")
	}
	return e.remark + ": " + strings.Join(words, " ")
}
