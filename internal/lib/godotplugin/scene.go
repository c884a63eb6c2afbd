package godotplugin

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	mainScene = regexp.MustCompile(`(?m)^run/main_scene="(.*)"`)
	// In a scene's text, a section begins with a line in brackets.
	sectionStart = regexp.MustCompile(`(?m)^\[`)
	syncResource = regexp.MustCompile(`\[ext_resource .*\bpath="(res://(?:[^"]*/)?sync\.gd)".* id="([^"]+)"`)
	nodeRepeat   = regexp.MustCompile(`(?m)^action_repeat = (\d+)\s*$`)
	// The first copies of the plugin replace the node's value by a constant, and do not match.
	scriptRepeat = regexp.MustCompile(`(?s)varaction_repeat(?::\w*)?=(\d+).*"action_repeat",str\(action_repeat\)`)
)

// ActionRepeat reads that of the Sync node in a project's main scene. It gives 0 unless the scene is text,
// and itself holds one node with the plugin's script.
func ActionRepeat(project string) int {
	scene := readResource(project, firstMatch(mainScene, readResource(project, "res://project.godot")))
	resource := syncResource.FindStringSubmatch(scene)
	if resource == nil {
		return 0
	}
	path, id := resource[1], resource[2]
	var nodes []string
	for _, section := range sectionStart.Split(scene, -1) {
		if strings.HasPrefix(section, "node ") && strings.Contains(section, "\nscript = ExtResource(\""+id+"\")") {
			nodes = append(nodes, section)
		}
	}
	ticks := firstMatch(scriptRepeat, bare(readResource(project, path)))
	if len(nodes) != 1 || ticks == "" {
		return 0
	}
	if own := firstMatch(nodeRepeat, nodes[0]); own != "" {
		ticks = own
	}
	repeat, err := strconv.ParseInt(ticks, 10, 32)
	if err != nil {
		return 0
	}
	return int(repeat)
}

// readResource gives the text at a res:// path, or that of the scene with a uid://. It gives "" if there is none.
func readResource(project, name string) (text string) {
	if path, isPath := strings.CutPrefix(name, "res://"); isPath {
		data, _ := os.ReadFile(filepath.Join(project, filepath.FromSlash(path)))
		return string(data)
	}
	_ = Walk(project, func(file string) error {
		if filepath.Ext(file) != ".tscn" || name == "" {
			return nil
		}
		data, _ := os.ReadFile(file)
		if header, _, _ := strings.Cut(string(data), "\n"); strings.Contains(header, ` uid="`+name+`"`) {
			text = string(data)
			return filepath.SkipAll
		}
		return nil
	})
	return text
}

func firstMatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
