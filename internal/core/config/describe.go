package config

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"sync"
)

//go:generate go run ./page ../../../docs/settings.md

// The program carries the declarations of the settings, so that one comment serves Go's documentation and users.
//
//go:embed config.go
var declarations string

// fieldComments gives the comment above each field in config.go, on one line. The keys are as in "PPO.Batch".
var fieldComments = sync.OnceValue(func() map[string]string {
	file, err := parser.ParseFile(token.NewFileSet(), "", declarations, parser.ParseComments)
	if err != nil {
		panic(err) // the compiler has accepted the same text
	}
	comments := map[string]string{}
	typeName := ""
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			typeName = node.Name.Name
		case *ast.Field:
			for _, name := range node.Names {
				comments[typeName+"."+name.Name] = strings.Join(strings.Fields(node.Doc.Text()), " ")
			}
		}
	}
	return comments
})

// Description says what the setting does.
func (s Setting) Description() string { return fieldComments()[s.field] }

// Summary is the first sentence of the description, without its full stop.
func (s Setting) Summary() string {
	first, _, _ := strings.Cut(s.Description(), ". ")
	return strings.TrimSuffix(first, ".")
}

// Default gives the setting's default, and each algorithm's where that differs.
func (s Setting) Default() string {
	defaultFor := func(algo string) string { return Format(s.Value(new(Defaults(algo)))) }
	general := defaultFor(DefaultAlgo)
	text := general
	for _, algo := range algorithmNames() {
		if own := defaultFor(algo); own != general && s.Key != "algo" {
			text += fmt.Sprintf(" (%s: %s)", algo, own)
		}
	}
	return text
}

// Allowed gives the setting's choices or its range, in seconds for a time. It is empty if any value will do.
func (s Setting) Allowed() string {
	switch {
	case len(s.Choices) > 0:
		return joinWithOr(s.Choices)
	case !s.bounded || s.low < -1e100:
		return ""
	case s.mayBeAuto:
		return fmt.Sprint(s.low, " to ", s.high, ", or ", autoWord)
	case s.high > 1e15:
		return fmt.Sprint(s.low, " or more")
	}
	return strings.ReplaceAll(fmt.Sprint(s.low, " to ", s.high), "e+0", "e")
}

func joinWithOr(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
