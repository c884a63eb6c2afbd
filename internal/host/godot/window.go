package godot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/lib/godotplugin"
)

const displayAdvice = "On a server, run the same command under Xvfb: xvfb-run -a surefoot ...\n" +
	"To install that on Debian: apt install xvfb xauth mesa-vulkan-drivers"

// hasDisplay reports whether a game can open a window.
func hasDisplay() bool {
	return runtime.GOOS == "windows" || runtime.GOOS == "darwin" ||
		os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != ""
}

// refuseBlindGame is for a game whose camera gave nothing. The cause is why it failed to start, if it did.
func refuseBlindGame(cause error) error {
	advice := []string{"Godot draws nothing without a window, and neither DISPLAY nor WAYLAND_DISPLAY is set.",
		displayAdvice}
	if fault, ok := errors.AsType[*finding.Finding](cause); ok {
		advice = append(advice, "Without a window, "+fault.Headline())
	}
	return finding.Refuse("the game's camera needs a window, and this machine has no display", advice...)
}

// blackWarning is for a game that may yet be sound, since a script may make an image that begins black.
func blackWarning() *finding.Finding {
	return finding.New(finding.Warning, "game.window", "the game's camera is black, and the game has no window",
		"Godot draws nothing without a window, and this machine has no display.", displayAdvice)
}

// announceWindow also writes to the games' log, where it follows any errors that the lack of a window caused.
func announceWindow(ctx context.Context, actionRepeat int, log io.Writer) {
	text := "The game has a camera, so it is started again, with a window. Do not minimise that."
	if actionRepeat == 0 {
		text += " To draw only once for each decision, give the Sync node's Action Repeat: --set env.action_repeat=N"
	}
	watchdog.Tell(ctx, text)
	_, _ = fmt.Fprintln(log, "surefoot:", text)
}

// plainArguments say how a game with no camera is shown. With a fixed rate, the engine does not wait for the clock.
// At the plugin's own rate, no frame is idle.
func plainArguments(c *config.Config) []string {
	arguments := []string{"--fixed-fps", strconv.Itoa(godotplugin.TicksPerSecond)}
	if c.Godot.Headless {
		arguments = append(arguments, "--headless", "--disable-render-loop")
	}
	return arguments
}

// cameraArguments give a game a window, and have a frame drawn just before each decision. The plugin's speedup puts
// several ticks in a frame, and a camera that is read between two frames gives an old picture.
func cameraArguments(c *config.Config, actionRepeat int) []string {
	repeat := max(actionRepeat, 1) // if it is unknown, 1 suits any
	speedup := envNumber(c, "speedup", float64(repeat))
	ticks := max(int(godotplugin.TicksPerSecond*speedup), 1)
	arguments := []string{"--fixed-fps", strconv.Itoa(ticks / gcd(ticks, repeat)), "--disable-vsync"}
	if _, given := c.Env["speedup"]; !given {
		arguments = append(arguments, "--speedup="+strconv.Itoa(repeat))
	}
	if c.Godot.Headless {
		arguments = append(arguments, "--audio-driver", "Dummy")
	}
	return arguments
}

// envNumber reads a setting that the plugin takes as a positive number.
func envNumber(c *config.Config, name string, otherwise float64) float64 {
	given, isGiven := c.Env[name]
	if !isGiven {
		return otherwise
	}
	if number, err := strconv.ParseFloat(envText(given), 64); err == nil && number > 0 && number <= 1e6 {
		return number
	}
	return otherwise
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
