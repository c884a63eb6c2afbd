package mlagents

import (
	"regexp"
	"strconv"
)

// The env.Group.Protocol of a behaviour, if its game said which generation of the package it has. They run models in
// different runtimes, and lay out a sensor of two axes differently for them.
const (
	WithBarracuda = Protocol + "-barracuda"
	WithSentis    = Protocol + "-sentis"
)

var packageVersion = regexp.MustCompile(`^(\d{1,3})($|\.)`)

// ProtocolOf gives the one for a version of the package, such as 2.0.1. If that cannot be read, it gives [Protocol].
func ProtocolOf(version string) string {
	found := packageVersion.FindStringSubmatch(version)
	if found == nil {
		return Protocol
	}
	if major, _ := strconv.Atoi(found[1]); major < 3 {
		return WithBarracuda
	}
	return WithSentis
}
