package sweep

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/config"
)

// valueOf is a setting as the config holds it, whatever was typed, or nil if there is no such setting.
func valueOf(c *config.Config, key string) any {
	if isWorldsOwn(key) {
		var value any = map[string]any{"env": c.Env, "parameters": c.Parameters}
		for name := range strings.SplitSeq(key, ".") {
			table, _ := value.(map[string]any)
			value = table[name]
		}
		return value
	}
	if rest, ok := strings.CutPrefix(key, "groups."); ok {
		name, own, _ := strings.Cut(rest, ".")
		g := c.Groups[name]
		if value, ok := map[string]any{"": g.Agents, "agents": g.Agents, "frozen": g.Frozen, "from": g.From}[own]; ok {
			return value
		}
		return valueOf(c.ForGroup(name), own)
	}
	if name, ok := strings.CutPrefix(key, "teams."); ok {
		return c.Teams[name]
	}
	for _, s := range config.All {
		if s.Key == key {
			return s.Value(c)
		}
	}
	return nil
}

// isWorldsOwn reports whether a setting's name and type are up to the world.
func isWorldsOwn(key string) bool { return isAmong(key, []string{"env", "parameters"}) }

// isWhole reports whether a setting is known to take only whole numbers. A Python world declares no types, and no
// world declares those of its parameters.
func isWhole(c *config.Config, key string) bool {
	if strings.HasPrefix(key, "parameters.") {
		return strings.HasSuffix(key, ".min_episodes") || strings.HasSuffix(key, ".widen_steps")
	}
	switch valueOf(c, key).(type) {
	case int, int64, []int:
		return !strings.HasPrefix(key, "env.") || !strings.Contains(c.Environment, ":")
	}
	return false
}

// plain converts a value to what it would be after a round trip through JSON, which lacks inf and nan.
func plain(value any) (out any) {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice && v.Len() == 0 {
		return []any{}
	}
	text, err := json.Marshal(value)
	if err != nil || decode(text, &out) != nil {
		return config.Format(value)
	}
	return out
}

// decode keeps numbers as they were written, so that large whole ones stay exact.
func decode(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// Text writes one of a candidate's values as --set would take it.
func Text(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(out.String())
}

// Describe writes a candidate's settings in a line.
func Describe(keys []string, settings map[string]any) string {
	var pairs []string
	for _, key := range keys {
		pairs = append(pairs, key+"="+Text(settings[key]))
	}
	return strings.Join(pairs, " ")
}

func typed(texts map[string]string) config.Settings {
	settings := config.Settings{}
	for key, text := range texts {
		settings[key] = config.Text(text)
	}
	return settings
}
