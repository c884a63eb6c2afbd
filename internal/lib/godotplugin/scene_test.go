package godotplugin_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
)

func TestActionRepeatIsReadFromTheMainScene(t *testing.T) {
	files := map[string]string{
		"project.godot": "[application]\nrun/main_scene=\"res://levels/main.tscn\"\n",
		"addons/rl/sync.gd": "@export_range(1, 10) var action_repeat := 8\n" +
			"func _set_action_repeat():\n\taction_repeat = args.get(\"action_repeat\", str(action_repeat)).to_int()\n",
		"levels/main.tscn": `[gd_scene format=3 uid="uid://main"]

[ext_resource type="Script" path="res://player.gd" id="1_a"]
[ext_resource type="Script" uid="uid://s" path="res://addons/rl/sync.gd" id="2_b"]

[node name="Player" type="Node"]
script = ExtResource("1_a")
action_repeat = 5

[node name="Sync" type="Node" parent="."]
script = ExtResource("2_b")
action_repeat = 3
`,
	}
	for name, c := range map[string]struct {
		from, to string
		want     int
	}{
		"the node's own":       {"", "", 3},
		"Windows' line ends":   {"\n", "\r\n", 3},
		"a scene by its uid":   {"res://levels/main.tscn", "uid://main", 3},
		"the script's default": {"action_repeat = 3\n", "", 8},
		"an unknown uid":       {"res://levels/main.tscn", "uid://other", 0},
		"no main scene":        {"run/main_scene", "run/other", 0},
		"another script":       {"rl/sync.gd", "rl/async.gd", 0},
		"two Sync nodes":       {`ExtResource("1_a")`, `ExtResource("2_b")`, 0},
		"a plugin's constant":  {"str(action_repeat)", "DEFAULT_ACTION_REPEAT", 0},
	} {
		changed, project := fstest.MapFS{}, t.TempDir()
		for path, text := range files {
			changed[path] = &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, c.from, c.to))}
		}
		if err := os.CopyFS(project, changed); err != nil {
			t.Fatal(err)
		}
		if got := godotplugin.ActionRepeat(project); got != c.want {
			t.Errorf("%s: got %d; want %d", name, got, c.want)
		}
	}
}
