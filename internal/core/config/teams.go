package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

func (c *Config) setTeam(name string, value any) error {
	if name == "" || strings.Contains(name, ".") {
		return errors.New(`a team has a name and patterns of its members' ids, as in teams.red = ["red_*"]`)
	}
	patterns, err := convert(value, reflect.TypeFor[[]string]())
	if err != nil {
		return err
	}
	c.Teams = withEntry(c.Teams, name, patterns.Interface().([]string))
	return nil
}

// TeamNames lists the teams that have patterns, in the order in which those are tried.
func (c *Config) TeamNames() []string {
	names := slices.Sorted(maps.Keys(c.Teams))
	return slices.DeleteFunc(names, func(name string) bool { return len(c.Teams[name]) == 0 })
}

// InTeam reports whether an agent's id fits one of a team's patterns.
func (c *Config) InTeam(team, agent string) bool { return matchesAny(c.Teams[team], agent) }

func (c *Config) checkTeams() (problems Problems) {
	for _, name := range c.TeamNames() {
		scratch := *c
		problems.add("teams."+name, c.Teams[name], scratch.setTeam(name, c.Teams[name]))
		problems.checkPatterns("teams."+name, c.Teams[name])
	}
	return problems
}

func (c *Config) writeTeams(out *bytes.Buffer) {
	for i, name := range c.TeamNames() {
		if i == 0 {
			out.WriteString("\n[teams]\n")
		}
		fmt.Fprintln(out, pair(name, c.Teams[name]))
	}
}
