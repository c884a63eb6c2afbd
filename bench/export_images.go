package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/model/nn"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// exportNature times one decision of the Nature network in the C export, with the weights that training begins with.
func (b *bench) exportNature() error {
	prepared := env.Field{Name: "screen", Kind: env.KindImage, Shape: []int{4, 84, 84}, ChannelsFirst: true}
	asItIs := preprocess.Image{ChannelsFirst: true, Height: 84, Width: 84, Stack: 1}
	arcade := preprocess.Image{Grey: true, Height: 84, Width: 84, Deflicker: true, Stack: 4}
	fmt.Println("\nOne decision of the Nature network in C, in processor time. The best of 20 rounds.")
	printHeader("llrr", "It is given", "Flags", "Microseconds", "Seconds to compile")
	for _, c := range []struct {
		given, flags string
		field        env.Field
		image        preprocess.Image
	}{
		{"4x84x84 bytes", "-O2", prepared, asItIs},
		{"4x84x84 bytes", "-O2 -DWATCHER_NO_AVX", prepared, asItIs},
		{"4x84x84 bytes", "-O2 -DWATCHER_NO_INTRINSICS", prepared, asItIs},
		{"A 210x160 colour frame, to prepare and stack", "-O2", env.Image("screen", 210, 160, 3), arcade},
	} {
		source, program := filepath.Join(b.scratch, "watcher.c"), filepath.Join(b.scratch, "watch.exe")
		if err := writeNature(source, c.field, c.image); err != nil {
			return err
		}
		args := append(strings.Fields(c.flags), "-I", b.scratch, filepath.Join("bench", "testdata", "watch.c"), source)
		began := time.Now()
		if _, err := execute(nil, "cc", append(args, "-o", program)...); err != nil {
			return err
		}
		compiling := time.Since(began)
		var microseconds float64
		if _, err := execute(&microseconds, program); err != nil {
			return err
		}
		fmt.Printf("| %s | `%s` | %.0f | %.1f |\n", c.given, c.flags, microseconds, compiling.Seconds())
	}
	return nil
}

func writeNature(path string, screen env.Field, image preprocess.Image) error {
	return writeUntrained(path, export.C, model.Design{
		Group:      env.Group{Name: "watcher", Observation: []env.Field{screen}, Action: []env.Head{env.Discrete("move", 6)}},
		Activation: compute.ReLU, Images: []preprocess.Image{image}, ImageNetwork: nn.Nature,
	})
}

// writeUntrained exports a policy whose weights are random, and the same every time.
func writeUntrained(path, format string, d model.Design) error {
	p := model.New(d)
	rng := rand.New(rand.NewPCG(1, 2))
	p.Network.Init(p.Params.Data, rng, model.Encoder, 1)
	p.Network.Init(p.Params.Data, rng, model.ActorOutput, 1)
	file, err := export.Write(p, export.Options{Format: format, FileName: filepath.Base(path)})
	if err != nil {
		return err
	}
	return os.WriteFile(path, file.Data, 0o666)
}
