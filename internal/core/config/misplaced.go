package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// In TOML, all that follows [env] belongs to it. So a line such as steps = 5e6, typed at the end of a
// file, goes to the world. A name in quotes is known to be meant for the world.

var (
	tableHeader = regexp.MustCompile(`^\s*\[\s*([\w.]+)\s*\]\s*(#.*)?$`)
	bareKey     = regexp.MustCompile(`^\s*([\w.]+)\s*=`)
)

// isSettingName reports whether a name below [env] could be meant as a setting. Gymnasium takes
// max_episode_steps too, and means the same by it.
func isSettingName(name string) bool {
	_, isSetting := lookup(name)
	return isSetting && name != "max_episode_steps"
}

// misplacedIn finds the names that are written without quotes below [env], and are also settings.
func misplacedIn(text []byte) (names []string) {
	table := ""
	for line := range strings.Lines(string(text)) {
		if header := tableHeader.FindStringSubmatch(strings.TrimSpace(line)); header != nil {
			table = header[1]
			continue
		}
		key := bareKey.FindStringSubmatch(line)
		if key != nil && table == "env" && isSettingName(key[1]) {
			names = append(names, key[1])
		}
	}
	return names
}

// NoteMisplaced records the [File.Misplaced] of the file that c came from.
func (c *Config) NoteMisplaced(names []string) { c.misplaced = slices.Clip(names) }

// Misplaced lists the env.NAME settings that may have been meant as Surefoot's own. The caller refuses
// each one, unless the world is known to take it.
func (c *Config) Misplaced() []string { return c.misplaced }

// MisplacedAdvice is the refusal for one of Misplaced: a headline, and then lines of advice.
func MisplacedAdvice(name string) string {
	quoted := `"` + strings.ReplaceAll(name, ".", `"."`) + `"`
	return fmt.Sprintf(`%s is one of Surefoot's settings, but it is written below [env], so it would go to the world
To set it, move its line above the first [table] in the file.
If it is meant for the world, put its name in quotes: %s = ...`, name, quoted)
}
