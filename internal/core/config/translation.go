package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// Translation is what a file of another trainer's settings comes to.
type Translation struct {
	Settings Settings
	Problems Problems
	// Notes tell of each key that does not apply just as it is written.
	Notes []results.Note
	// Out is the run's folder, if the file names one.
	Out string
	// Demonstrations has, by group, the recordings that its policy is to imitate before it trains.
	Demonstrations map[string][]string
	// Listed names the groups that the file has settings for, once the world is known to name its groups as the file does.
	Listed []string
	// Substitute is the one among them whose settings any other group gets. It is empty if the file provides for those.
	Substitute string
	// For translates the file again, for the groups that the world has turned out to have.
	For func([]env.Group) Translation
}

// translated is a translation, with the config that it gave.
type translated struct {
	Translation
	result Config
}

// NoteTranslation says that c has just been made from a translation.
func (c *Config) NoteTranslation(t Translation) { c.translated = &translated{t, *c} }

// Translation is zero unless these are a new run's settings, from another trainer's file.
func (c *Config) Translation() Translation {
	if c.translated == nil {
		return Translation{}
	}
	return c.translated.Translation
}

// Unlisted gives a warning for a group that neither the file nor any other setting provides for, and otherwise nil.
func (c *Config) Unlisted(group string) *finding.Finding {
	t := c.Translation()
	if t.Substitute == "" || slices.Contains(t.Listed, group) || slices.Contains(c.GroupNames(), group) {
		return nil
	}
	headline := fmt.Sprintf("the behaviour %s has appeared, and the file has neither that nor default_settings", group)
	return finding.New(finding.Warning, "group.unlisted", headline,
		fmt.Sprintf("It gets the settings of %.100s. mlagents-learn would stop here.", t.Substitute)).In(group)
}

// Retranslate changes the settings that depend on the world's groups. It leaves any that Go code has changed.
func (c *Config) Retranslate(groups []env.Group) Problems {
	if c.translated == nil || len(groups) == 0 {
		return nil
	}
	before, now := c.translated, c.translated.For(groups)
	changes := Settings{}
	for key, value := range now.Settings {
		s, known := lookup(ownName(key))
		if !known || Format(value) == Format(before.Settings[key]) {
			continue
		}
		group := strings.TrimPrefix(strings.TrimSuffix(key, "."+s.Key), "groups.")
		if Format(s.Value(c.ForGroup(group))) == Format(s.Value(before.result.ForGroup(group))) {
			changes[key] = value
		}
	}
	problems := append(now.Problems, c.Apply(changes)...)
	c.translated = &translated{now, *c}
	return problems
}
