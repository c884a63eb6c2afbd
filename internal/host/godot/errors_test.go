package godot

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// Godot 4 prints these for a project whose model has not been imported.
const printedByGodot4 = `Godot Engine v4.6.3
WARNING: res://car.tscn:5 - invalid UID
     at: load (resource_format_text.cpp:500)
ERROR: No loader found for resource: res://car.blend (expected type: PackedScene)
   at: _load (resource_loader.cpp:358)
a game may print SCRIPT ERROR: by itself
`

const scriptErrorsOfGodot4 = "\x1b[1;35mSCRIPT ERROR:\x1b[0;95m Cannot call method 'paint' on a null value.\r\n" +
	`          at: _ready (res://car.gd:9)
          GDScript backtrace (most recent call first):
              [0] _ready (res://car.gd:9)
SCRIPT ERROR: Cannot call method 'paint' on a null value.
          at: _ready (res://car.gd:9)
USER SCRIPT ERROR: Assertion failed.
          at: drive (res://car.gd:20)
`

func TestFindsScriptErrorsInWhatGodotPrints(t *testing.T) {
	r := newErrorReader(true)
	write := func(text string) { _, _ = io.Copy(r, iotest.OneByteReader(strings.NewReader(text))) }
	write(printedByGodot4 + strings.Repeat("x", 5000) + "\n")
	if r.hasScriptError() {
		t.Fatal("no script has had an error yet")
	}
	write(scriptErrorsOfGodot4)
	const want = `a script of the game had an error in step: Cannot call method 'paint' on a null value.
  at: _ready (res://car.gd:9)
  GDScript backtrace (most recent call first):
  [0] _ready (res://car.gd:9)
  USER SCRIPT ERROR: Assertion failed.
    at: drive (res://car.gd:20)
  Before that, the engine had reported:
    ERROR: No loader found for resource: res://car.blend (expected type: PackedScene)
  Godot imports .blend files with Blender. Install it, and give its path in Godot's Editor Settings.`
	if got := r.finding(finding.Fault, "in step").Message; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
