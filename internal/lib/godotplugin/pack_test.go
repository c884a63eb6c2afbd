package godotplugin

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const logitsScript = "func _extract_action_dict():\n\tvar largest_logit: float\n"

func bytesOf(values ...any) (out []byte) {
	for _, v := range values {
		out, _ = binary.Append(out, binary.LittleEndian, v)
	}
	return out
}

// pack lays out an icon and a script, as Godot does for a pack that begins so far into its file.
func pack(format, flags uint32, start int, script string) []byte {
	directory := bytesOf(uint32(2))
	for i, name := range []string{"res://icon.png", script} {
		name += "\x00\x00"
		directory = append(directory,
			bytesOf(uint32(len(name)), []byte(name), int64(4*i), int64(len(logitsScript)), [20]byte{})...)
	}
	files := []byte("icon" + logitsScript)
	if format == 3 {
		return slices.Concat([]byte("GDPC"),
			bytesOf(format, [12]byte{}, flags, int64(96), int64(96+len(files)), [56]byte{}), files, directory)
	}
	base := 96 + len(directory)
	if flags&relativeBase == 0 {
		base += start
	}
	return slices.Concat([]byte("GDPC"), bytesOf(format, [12]byte{}, flags, int64(base), [64]byte{}), directory, files)
}

func embedded(format, flags uint32) []byte {
	const program = "a program"
	inner := pack(format, flags, len(program), "res://sync.gd")
	return slices.Concat([]byte(program), inner, bytesOf(int64(len(inner))), []byte("GDPC"))
}

func TestReadsThePluginInABuild(t *testing.T) {
	for _, c := range []struct {
		build, file string
		content     []byte
		refusal     string
	}{
		{"game.x86_64", "game.pck", pack(2, 0, 0, "res://sync.gd"), ""},
		{"game", "game.pck", pack(3, relativeBase, 0, "sync.gd"), ""},
		{"game.app", "game.app/Contents/Resources/any.pck", pack(2, 0, 0, "res://sync.gd"), ""},
		{"game", "game.exe", embedded(2, 0), ""},
		{"game", "game", embedded(2, relativeBase), ""},
		{"game", "game", embedded(3, relativeBase), ""},
		{"game", "game.pck", pack(3, relativeBase, 0, "sync.gdc"), "compiled or encrypted"},
		{"game", "game.pck", pack(2, encrypted, 0, "res://sync.gd"), "compiled or encrypted"},
		{"game", "game.pck", pack(2, 0, 0, "res://sync.gd")[:150], "neither a project nor a build"},
		{"game", "game.pck", pack(4, 0, 0, "res://sync.gd"), "neither a project nor a build"},
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, c.file)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, c.content, 0o666) != nil {
			t.Fatal("cannot write", path)
		}
		v, err := Named(filepath.Join(folder, c.build))
		if c.refusal == "" && (err != nil || !slices.Equal(v.Decoders, []Decoder{logits})) {
			t.Errorf("%s gave %+v, %v", c.file, v.Decoders, err)
		} else if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s gave %v; want %q", c.file, err, c.refusal)
		}
	}
}

func TestFollowsALinkToASharedPlugin(t *testing.T) {
	shared := t.TempDir()
	project := t.TempDir()
	if os.Symlink(shared, filepath.Join(project, "addons")) != nil ||
		os.Symlink(project, filepath.Join(shared, "loop")) != nil {
		t.Skip("this test needs links")
	}
	if err := os.WriteFile(filepath.Join(shared, "sync.gd"), []byte(logitsScript), 0o666); err != nil {
		t.Fatal(err)
	}
	if v, err := Named(project); err != nil || len(v.scripts) != 1 {
		t.Errorf("got %d scripts, and %v", len(v.scripts), err)
	}
}

func FuzzPack(f *testing.F) {
	f.Add(embedded(2, 0))
	f.Add(embedded(3, relativeBase))
	f.Fuzz(func(t *testing.T, content []byte) {
		path := filepath.Join(t.TempDir(), "game.pck")
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		scripts, _ := readPack(path)
		if slices.ContainsFunc(scripts, func(s string) bool { return !strings.Contains(string(content), s) }) {
			t.Error("a script is not from the pack")
		}
	})
}
