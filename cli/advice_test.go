package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// forEachSourceLine visits every line of the product's code and manual.
func forEachSourceLine(t *testing.T, visit func(file, line string)) {
	t.Helper()
	isSource := regexp.MustCompile(`\.(go|py|md|js|h|tmpl)$`)
	isTest := regexp.MustCompile(`_test\.go$|^\.|^(tests?|testdata|bench|vendor|CHANGELOG.md)$`)
	err := filepath.WalkDir(testutil.Root(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		skipped := isTest.MatchString(entry.Name()) && path != testutil.Root()
		if skipped && entry.IsDir() {
			return fs.SkipDir
		}
		if skipped || !isSource.MatchString(path) {
			return nil
		}
		text, err := os.ReadFile(path)
		for line := range strings.Lines(string(text)) {
			visit(path, line)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// This reads the source, so it checks even the advice in messages that no other test prints.
func TestEveryCommandAndSettingThatIsAdvisedExists(t *testing.T) {
	root := (&app{}).command()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	sections := map[string]bool{}
	for _, s := range config.All {
		if section, _, nested := strings.Cut(s.Key, "."); nested {
			sections[section] = true
		}
	}
	commandLine := regexp.MustCompile("(?:: |`|^ *)surefoot ([a-z]+)([^`\"#|]*)")
	flag := regexp.MustCompile(` --([a-z][\w-]*)`)
	setting := regexp.MustCompile(`(--set '?|[ "\x60])([a-z_]+(?:\.[a-z_]+)?)=([\w.+-]*)(.?)`)
	placeholder := regexp.MustCompile(`^[A-Z_]*$|^[A-Z]+\b`)
	commands, settings := 0, 0
	forEachSourceLine(t, func(file, line string) {
		for _, found := range commandLine.FindAllStringSubmatch(line, -1) {
			command, _, err := root.Find(found[1:2])
			commands++
			if err != nil {
				t.Errorf("%s advises %s: %v", file, found[0], err)
				continue
			}
			command.InitDefaultHelpFlag()
			for _, name := range flag.FindAllStringSubmatch(found[2], -1) {
				if command.Flags().Lookup(name[1]) == nil {
					t.Errorf("%s advises %s, which has no%s", file, found[0], name[0])
				}
			}
		}
		for _, found := range setting.FindAllStringSubmatch(line, -1) {
			key := found[2]
			value := strings.TrimRight(found[3], ".")
			section, _, nested := strings.Cut(key, ".")
			isSetting := strings.HasPrefix(found[1], "--set") || nested && sections[section]
			if section == "env" || !isSetting {
				continue
			}
			c := config.Defaults("ppo")
			problems := strings.Join(c.Apply(config.Settings{key: config.Text(value)}), "")
			isWhole := !placeholder.MatchString(value) && !strings.ContainsAny(found[4], "%{:")
			settings++
			if strings.Contains(problems, "no such setting") || isWhole && problems != "" {
				t.Errorf("%s advises %s", file, problems)
			}
		}
	})
	if commands < 100 || settings < 100 {
		t.Errorf("only %d commands and %d settings were found", commands, settings)
	}
}
