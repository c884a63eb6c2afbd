package config

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Recordings and reports are meant to be shared. So the settings in them must have no absolute path, and no value
// that could be a secret.

var (
	secretName = regexp.MustCompile(`(?i)secret|passw|passphrase|credential|apikey|authoriz|licen[cs]e|cookie|` +
		`token($|[^s])|key$|` +
		`(^|[^a-z])(key|auth|pass|pwd?|pin|otp|user|username|login|account|email|host)($|[^a-z])|` +
		`(?-i:[a-z]Key($|[^a-z]))`)
	// A choice is a few short words or numbers, such as rgb_array, Hard or 8x8. Any other text may be a secret.
	choiceWord = `([A-Z]?[a-z]{1,12}|[A-Z]{1,5}|\d{1,3}([a-z]\d{0,3})?|v\d{1,2})`
	choiceText = regexp.MustCompile(`^(` + choiceWord + `([_ -]` + choiceWord + `){0,2})?$`)
)

// privateKeys are the settings that describe the user's machines, and that no other machine needs.
var privateKeys = []string{
	"from", "cluster", "imitate.recordings", "python.executable", "python.path", "godot.engine", "godot.args",
	"unity.args", "ray.carry", "ray.listen",
}

// Public is a config that is safe to share.
type Public struct {
	Config Config
	// Withheld names the settings whose values were left out. Paths were only shortened.
	Withheld []string
	// placeholders holds what Scrub writes in place of each private text.
	placeholders map[string]string
}

// Public leaves out what is private.
func (c *Config) Public() Public {
	p := Public{Config: *c, placeholders: map[string]string{}}
	p.Config.Env, p.Config.Groups = map[string]any{}, maps.Clone(c.Groups)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if !isPrivate(name, c.Env[name]) {
			p.Config.Env[name] = c.Env[name]
			continue
		}
		p.withhold("env."+name, c.Env[name])
	}
	p.Config.Parameters = maps.Clone(c.Parameters)
	for _, parameter := range c.Plan() {
		if texts := textsOf(parameter); isPrivate(parameter.Name, texts) {
			delete(p.Config.Parameters, parameter.Name)
			p.withhold(parametersPrefix+parameter.Name, texts)
		}
	}
	for name, g := range p.Config.Groups {
		g.From = ""
		p.Config.Groups[name] = g
	}
	if len(c.Godot.Args) > 0 {
		p.withhold("godot.args", strings.Join(c.Godot.Args, " "))
	}
	if len(c.Unity.Args) > 0 {
		p.withhold("unity.args", strings.Join(c.Unity.Args, " "))
	}
	for _, key := range privateKeys {
		s, _ := lookup(key)
		s.in(&p.Config).SetZero()
	}
	p.shortenPaths(c)
	return p
}

func (p *Public) shortenPaths(c *Config) {
	here, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	projects := append(slices.Clone(c.Python.Path), here)
	public := &p.Config
	public.Python.Wrappers = slices.Clone(c.Python.Wrappers)
	references := []*string{
		&public.Environment, &public.Opponent, &public.Eval.Opponent, &public.Python.Mask, &public.Python.LegalActions,
	}
	for i, wrapper := range public.Python.Wrappers {
		public.Python.Wrappers[i] = p.withholdArguments(wrapper)
		references = append(references, &public.Python.Wrappers[i])
	}
	for _, text := range references {
		r, isAbsolute := parseReference(*text)
		if r.before == "exec:" && strings.TrimSpace(r.after) != "" {
			p.withhold("the game's arguments", strings.TrimSpace(r.after))
			r.after = ""
		}
		if isAbsolute {
			short := shorten(r.path, projects)
			p.placeholders[r.path] = short
			r.path = short
		}
		*text = r.String()
	}
	for _, folder := range projects {
		p.hideFolder(folder, ".")
	}
	p.hideFolder(home, "~")
}

var (
	wrapperArguments = regexp.MustCompile(`(?s)^(.*?[\w)])\s*(\([^/\\]*?(['"].*)?\))$`)
	quotedText       = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
)

// withholdArguments removes a wrapper's arguments, if any of them could be private.
func (p *Public) withholdArguments(wrapper string) string {
	parts := wrapperArguments.FindStringSubmatch(wrapper)
	if parts == nil {
		return wrapper
	}
	var texts []any
	for _, quoted := range quotedText.FindAllStringSubmatch(parts[2], -1) {
		texts = append(texts, quoted[1]+quoted[2])
	}
	if !isPrivate(parts[2], texts) {
		return wrapper
	}
	p.withhold("a wrapper's arguments", append(texts, parts[2]))
	return parts[1]
}

func (p *Public) hideFolder(folder, placeholder string) {
	if len(pathParts(folder)) > 0 {
		p.placeholders[folder+string(filepath.Separator)] = placeholder + string(filepath.Separator)
	}
}

// shorten makes a path relative to the project that holds it. If none does, it keeps only the file's name.
func shorten(path string, projects []string) string {
	for _, project := range projects {
		if len(pathParts(project)) > 1 && isWithin(project, path) {
			relative, _ := filepath.Rel(project, path)
			return "./" + filepath.ToSlash(relative)
		}
	}
	return "./" + filepath.Base(path)
}

var pythonEscapes = strings.NewReplacer(`\`, `\\`, "'", `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// withhold notes that a setting is left out, and has Scrub hide its value.
func (p *Public) withhold(name string, value any) {
	p.Withheld = append(p.Withheld, name)
	const shortest = 4 // Scrub would find a shorter text by chance
	mapLeaves(value, func(leaf any) any {
		if _, isFlag := leaf.(bool); isFlag {
			return leaf
		}
		// A message may show it a line at a time, or escaped as Python, JSON or a URL would.
		text := fmt.Sprint(leaf)
		quoted := strconv.Quote(text)
		forms := []string{
			text, quoted[1 : len(quoted)-1], pythonEscapes.Replace(text), url.QueryEscape(text), url.PathEscape(text),
		}
		for _, form := range append(forms, strings.FieldsFunc(text, unicode.IsControl)...) {
			if len(form) >= shortest {
				p.placeholders[form] = "<" + name + ">"
			}
		}
		return leaf
	})
}

func isPrivate(name string, value any) bool {
	switch v := value.(type) {
	case bool, Null:
		return false
	case string:
		return secretName.MatchString(name) || !choiceText.MatchString(v)
	case map[string]any:
		for key := range v {
			if isPrivate(key, v[key]) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, func(element any) bool { return isPrivate(name, element) })
	case []string:
		return slices.ContainsFunc(v, func(element string) bool { return isPrivate(name, element) })
	}
	return secretName.MatchString(name)
}

// Scrub takes what is private out of a message, such as a traceback.
func (p Public) Scrub(message string) string {
	texts := slices.SortedFunc(maps.Keys(p.placeholders), func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, text := range texts {
		pairs = append(pairs, text, p.placeholders[text])
	}
	return strings.NewReplacer(pairs...).Replace(message)
}
