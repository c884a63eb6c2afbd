package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

const (
	maxFileBytes = 1 << 20
	maxKeys      = 10_000 // keys and tables in a file
	maxDepth     = 32     // levels of nested tables and lists
	maxSettings  = 2000   // settings given at once
)

var errTooDeep = fmt.Errorf("it is nested more than %d deep, which is the limit", maxDepth)

// nestsWithin reports whether a value has at most so many levels of tables and lists.
func nestsWithin(value any, levels int) bool {
	var inner []any
	switch v := value.(type) {
	case []any:
		inner = v
	case map[string]any:
		inner = slices.Collect(maps.Values(v))
	default:
		return true
	}
	return levels > 0 && !slices.ContainsFunc(inner, func(v any) bool { return !nestsWithin(v, levels-1) })
}

// File is a file of settings.
type File struct {
	Settings Settings
	// Misplaced lists the names below [env] that may have been meant as Surefoot's own settings.
	Misplaced []string
}

// ReadFile is [Load], for a caller that needs only the settings.
func ReadFile(path string) (Settings, error) {
	file, err := Load(path)
	return file.Settings, err
}

// Load reads a file of settings. If it has moved since Surefoot stored it, its paths are updated.
func Load(path string) (File, error) {
	text, err := ReadText(path)
	if err != nil {
		return File{}, err
	}
	settings, err := Parse(path, text)
	if err != nil {
		return File{}, err
	}
	location := locationIn(text)
	// A renamed file is the user's own copy, so its location does not show where the project is.
	if parts := pathParts(location); len(parts) > 0 && parts[len(parts)-1] == filepath.Base(path) {
		settings.Follow(location, path)
	}
	if location == "" && settings.isComplete() {
		return File{Settings: settings}, nil // a run of version 1, which never quoted a name below [env]
	}
	return File{Settings: settings, Misplaced: misplacedIn(text)}, nil
}

// ReadText reads a file of settings as UTF-8, whichever way it was saved.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, finding.Refuse("cannot read the settings: " + err.Error())
	}
	defer func() { _ = file.Close() }()
	decoded := transform.NewReader(file, unicode.BOMOverride(transform.Nop)) // PowerShell writes UTF-16
	text, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return nil, finding.Refuse("cannot read the settings: " + err.Error())
	}
	if len(text) > maxFileBytes {
		return nil, finding.Refuse(path + " is over 1 MiB, which is the limit for a file of settings")
	}
	return text, nil
}

// Parse reads settings in TOML. The source is named in errors.
func Parse(source string, text []byte) (Settings, error) {
	// The decoder's time grows with the square of the keys, so they are counted first, roughly.
	if bytes.Count(text, []byte("="))+bytes.Count(text, []byte("]\n"))+bytes.Count(text, []byte("]\r")) > maxKeys {
		const tooMany = "%s has more than %d keys and tables, which is the limit"
		return nil, finding.Refuse(fmt.Sprintf(tooMany, source, maxKeys))
	}
	var tree map[string]any
	if err := toml.Unmarshal(text, &tree); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			excerpt := syntax.String()
			if len(excerpt) > 2000 {
				excerpt = syntax.Error()
			}
			return nil, finding.Refuse(fmt.Sprintf("%s, line %d, is not valid TOML", source, line), excerpt,
				`Text goes in quotes, as in algo = "ppo". A Windows path goes in single quotes.`)
		}
		return nil, finding.Refuse(fmt.Sprintf("%s is not valid TOML: %v", source, err))
	}
	if !nestsWithin(tree, maxDepth) {
		return nil, finding.Refuse(fmt.Sprintf("%s cannot be used: %v", source, errTooDeep))
	}
	if name, ok := tree["env"].(string); ok && tree["environment"] == nil {
		tree["environment"] = name
		delete(tree, "env")
	}
	settings := Flatten(tree)
	// Runs of version 1 lack this setting. Their policies were trained with the environment's normalisers on.
	if settings.isComplete() && settings["python.normalizers"] == nil {
		settings["python.normalizers"] = "keep"
	}
	if settings.isComplete() {
		settings = settings.completed()
	}
	return settings, nil
}

// isComplete reports whether Surefoot stored these settings. It writes every setting, and a person would not.
func (s Settings) isComplete() bool {
	return s["checkpoint.keep"] != nil && s["python.api"] != nil && s["guard.on_fault"] != nil
}

// Flatten turns nested tables into dotted names. The value of an env.NAME or parameters.NAME setting stays whole.
func Flatten(tree map[string]any) Settings {
	staysWhole := func(key string) bool {
		return strings.HasPrefix(key, "env.") || strings.HasPrefix(key, parametersPrefix)
	}
	settings := Settings{}
	var walk func(prefix string, table map[string]any)
	walk = func(prefix string, table map[string]any) {
		for name, value := range table {
			if inner, ok := value.(map[string]any); ok && !staysWhole(prefix+name) {
				walk(prefix+name+".", inner)
			} else {
				settings[prefix+name] = value
			}
		}
	}
	walk("", tree)
	return settings
}

// TOML writes every setting, so that the text is enough to repeat the run.
func (c *Config) TOML() []byte {
	var out bytes.Buffer
	section := ""
	for _, s := range All {
		name := s.Key
		if table, key, nested := strings.Cut(s.Key, "."); nested {
			name = key
			if table != section {
				section = table
				fmt.Fprintf(&out, "\n[%s]\n", table)
			}
		}
		fmt.Fprintf(&out, "%s = %s\n", name, Format(s.Value(c)))
	}
	writeTable(&out, "parameters", c.Parameters)
	writeTable(&out, "env", c.Env)
	c.writeTeams(&out)
	c.writeGroups(&out)
	return out.Bytes()
}

func writeTable(out *bytes.Buffer, name string, table map[string]any) {
	if len(table) > 0 {
		fmt.Fprintf(out, "\n[%s]\n", name)
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if isSettingName(key) && !strings.Contains(key, ".") {
			fmt.Fprintf(out, "%q = %s\n", key, Format(table[key]))
		} else {
			out.WriteString(pair(key, table[key]) + "\n")
		}
	}
}

// Format writes a value as TOML does. What someone typed stays as they typed it.
func Format(value any) string {
	if text, ok := value.(Text); ok {
		return string(text)
	}
	return strings.TrimPrefix(pair("v", value), "v = ")
}

func pair(key string, value any) string {
	var out strings.Builder
	if err := toml.NewEncoder(&out).SetTablesInline(true).Encode(map[string]any{key: encodeNulls(value)}); err != nil {
		return fmt.Sprintf("%s = %v", key, value)
	}
	return strings.TrimSpace(out.String())
}
