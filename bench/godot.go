package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// godot times the GDScript export in the real engine, with the weights that training begins with.
func (b *bench) godot([]string) error {
	engine, err := exec.Command("bash", filepath.Join(".ci", "godot")).Output()
	if err != nil {
		return fmt.Errorf("cannot find Godot 4, and .ci/godot says why: %w", err)
	}
	project := filepath.Join(b.scratch, "crowd")
	if err := os.CopyFS(project, os.DirFS(filepath.Join("bench", "testdata", "crowd"))); err != nil {
		return err
	}
	heads := []env.Head{env.Continuous("move", -1, 1, 2), env.Discrete("jump", 2)}
	plain := model.Design{
		Group:  env.Group{Name: env.DefaultGroup, Observation: []env.Field{env.Floats("obs", 32)}, Action: heads},
		Hidden: []int{64, 64}, Activation: compute.Tanh, InputLimit: 10,
	}
	recurrent, camera := plain, plain
	recurrent.Memory = 64
	camera.Observation = []env.Field{env.Image("camera_2d", 36, 36, 3)}
	camera.Images, camera.ImageNetwork = []preprocess.Image{{Height: 36, Width: 36, Stack: 1}}, nn.Small

	fmt.Println("Milliseconds in a physics frame, with a decision every eighth. A frame at 60 a second has 16.7.")
	fmt.Printf("Each frame counts with its best of %d plays.\n", b.repeats)
	printHeader("lrrrr", "Policy", "Agents", "Mean frame", "Worst frame", "One decision")
	for _, c := range []struct {
		name   string
		design model.Design
		agents int
		flag   string
	}{
		{"64x64", plain, 50, ""},
		{"64x64, with `spread`", plain, 50, "--spread"},
		{"64x64, as plain loops over floats", plain, 50, "--loops"},
		{"64x64, with a memory of 64", recurrent, 50, ""},
		{"A 36x36 camera, with `net.encoder=small`", camera, 1, "--camera"},
	} {
		if err := writeUntrained(filepath.Join(project, "policy.gd"), export.GDScript, c.design); err != nil {
			return err
		}
		frames, err := b.timeFrames(strings.TrimSpace(string(engine)), project, fmt.Sprint(c.agents), c.flag)
		if err != nil {
			return err
		}
		mean := 0.0
		for _, frame := range frames {
			mean += frame / float64(len(frames))
		}
		fmt.Printf("| %s | %d | %.2f | %.1f | %.3f |\n", c.name, c.agents, mean, slices.Max(frames), 8*mean/float64(c.agents))
	}
	return nil
}

// timeFrames gives each frame's least time in several plays. That leaves out what other programs took from it,
// and keeps a frame that is slow in every play.
func (b *bench) timeFrames(engine, project string, arguments ...string) (least []float64, _ error) {
	arguments = append([]string{"--headless", "--no-header", "--fixed-fps", "60", "--path", project, "--"}, arguments...)
	for range b.repeats {
		var frames []float64
		if _, err := execute(&frames, engine, arguments...); err != nil {
			return nil, err
		}
		for i := range least {
			frames[i] = min(frames[i], least[i])
		}
		least = frames
	}
	return least, nil
}
