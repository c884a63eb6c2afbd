package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

// A run or a report may be a stranger's. Whoever names their own world for it has not asked to run any of its code.

// programKeys choose the programs that run a world, and what those load.
var programKeys = []string{"python.executable", "python.path", "godot.engine", "godot.args", "unity.args"}

// dropNamedCode takes out of stored settings all that names code, if the changes name a world. Where the
// result would not be the same game without it, the user must give it again or turn it off.
func dropNamedCode(stored, changes config.Settings, needsMask bool) error {
	changes = config.Flatten(changes)
	if changes["environment"] == nil {
		return nil
	}
	for _, key := range programKeys {
		delete(stored, key)
	}
	var advice []string
	drop := func(key string, needed bool) {
		if _, given := changes[key]; needed && !given {
			value := stored.Word(key, config.Format(stored[key]))
			advice = append(advice, fmt.Sprintf("If you trust it: --set %s", shell.Quote(key+"="+value)),
				fmt.Sprintf("To do without it: --set %s=", key))
		}
		delete(stored, key)
	}
	for _, key := range []string{"python.mask", "python.legal_actions"} {
		if name := stored.Word(key, ""); name != "" && name != "none" {
			replaced := changes["python.mask"] != nil || changes["python.legal_actions"] != nil
			drop(key, needsMask && !replaced && python.IsPython(changes.Word("environment", "")))
		}
	}
	for _, key := range []string{"opponent", "eval.opponent"} {
		if python.IsPython(stored.Word(key, "")) {
			drop(key, true)
		}
	}
	if strings.Contains(stored.Word("cluster", ""), "://") { // it would be sent the user's files
		drop("cluster", true)
	}
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		if strings.HasPrefix(key, "env.") && strings.HasPrefix(stored.Word(key, ""), config.PickleMark) {
			delete(stored, key)
			if changes[key] == nil {
				advice = append(advice, fmt.Sprintf("%s is an object in a pickle. Give it again: --set %[1]s=VALUE", key))
			}
		}
	}
	var named config.Config
	named.Apply(config.Settings{"python.wrappers": stored["python.wrappers"]})
	if slices.ContainsFunc(named.Python.Wrappers, namesCode) {
		drop("python.wrappers", python.IsPython(changes.Word("environment", "")))
	}
	if advice != nil {
		return finding.Refuse("the stored settings name code that the game depends on, "+
			"and with another environment that code runs only if you ask for it", advice...)
	}
	return nil
}

// namesCode reports whether a wrapper is other than one of Gymnasium's own.
func namesCode(wrapper string) bool {
	reference, _ := python.CutWrapper(wrapper)
	return strings.ContainsAny(reference, ":.")
}

// withheldWarning says what a stranger's file leaves out, apart from what the changes give.
// It is nil if that is nothing.
func withheldWarning(source string, withheld []string, changes config.Settings) *finding.Finding {
	changes = config.Flatten(changes)
	missing := slices.DeleteFunc(slices.Clone(withheld), func(name string) bool { return changes[name] != nil })
	if len(missing) == 0 {
		return nil
	}
	return finding.New(finding.Warning, "settings.private",
		fmt.Sprintf("%s leaves out what was private to whoever made it: %s", source, strings.Join(missing, ", ")),
		"If the world needs a setting, give your own: --set NAME=VALUE")
}
