package godot

import (
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
)

const maxActionRepeat = 1 << 20

// interval is the seconds of game time between a game's decisions, or 0 if that is unknown.
// The plugin's own messages do not tell.
func (t *translator) interval(l *link) float64 {
	ticks, told := whole(l.info.ActionRepeat, maxActionRepeat)
	if !told {
		ticks = t.actionRepeat
	}
	return float64(ticks) / godotplugin.TicksPerSecond
}

// findActionRepeat looks where the plugin does: at the last such argument, and then at the Sync node. It may give 0.
func (c command) findActionRepeat() int {
	for _, word := range slices.Backward(c.settings) {
		if text, found := strings.CutPrefix(word, "--action_repeat="); found {
			number, _ := strconv.ParseFloat(text, 64)
			if ticks, ok := whole(number, maxActionRepeat); ok {
				return ticks
			}
			return 0
		}
	}
	if c.source == nil || slices.ContainsFunc(c.settings, namesScene) {
		return 0
	}
	return godotplugin.ActionRepeat(c.source.folder)
}

func namesScene(word string) bool {
	return strings.HasSuffix(word, ".tscn") || strings.HasSuffix(word, ".scn") || strings.HasPrefix(word, "uid://")
}
