package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// describeView writes out what a player sees. An image is drawn in characters.
func describeView(t env.Turn) string {
	if !slices.ContainsFunc(t.Fields, func(f env.Field) bool { return f.Kind == env.KindImage }) {
		return fmt.Sprintf("You see: %v\n", t.Obs)
	}
	text, obs := "You see:\n", t.Obs
	for _, f := range t.Fields {
		if f.Kind == env.KindImage {
			text += f.Name + ":\n" + sketch(f, f.Pixels(obs))
		} else {
			text += fmt.Sprintf("%s: %v\n", f.Name, obs[:f.Size()])
		}
		obs = obs[f.Size():]
	}
	return text
}

// sketch draws an image's last frame, with two characters for each pixel that it keeps. Denser ones are brighter.
func sketch(f env.Field, pixels []byte) string {
	const shades, maxSide = " .:-=+*#%@", 32
	a := preprocess.AxesOf(f.Shape, f.ChannelsFirst)
	step, channels := (max(a.Height, a.Width)+maxSide-1)/maxSide, a.Channels
	if a.HasColour() {
		channels = 3
	}
	var text strings.Builder
	for y := 0; y < a.Height; y += step {
		for x := 0; x < a.Width; x += step {
			sum := 0
			for channel := range channels {
				first, gap := a.Channel(a.Frames-1, channel)
				sum += int(pixels[first+(y*a.Width+x)*gap])
			}
			text.WriteString(strings.Repeat(string(shades[sum*len(shades)/(256*channels)]), 2))
		}
		text.WriteByte('\n')
	}
	return text.String()
}
