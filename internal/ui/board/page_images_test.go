//go:build !race

package board_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
)

// lookout sees an orange dot cross a blue picture, and a grid. Its speed is NaN on one step of its first episode.
type lookout struct{ step, episodes int }

var lookoutCamera = env.Image("camera", 40, 60, 3)

func (*lookout) Spaces() ([]env.Field, []env.Head) {
	return []env.Field{lookoutCamera, env.Categories("map", 3, 6, 6), env.Floats("speed")}, []env.Head{env.Binary("wave")}
}

func (l *lookout) Reset(uint64) error {
	l.step = 0
	l.episodes++
	return nil
}

func (l *lookout) Step([]float32) (float64, env.Ending, error) {
	l.step++
	if l.step == 9 {
		return 1, env.Terminated, nil
	}
	return 0, env.Running, nil
}

func (l *lookout) Observe(obs []float32, _ []bool) {
	pixels := lookoutCamera.Pixels(obs)
	for i := range 40 * 60 {
		copy(pixels[3*i:], []byte{20, 60, 200})
		if x, y := i%60-6*l.step-4, i/60-20; x*x+y*y < 30 {
			copy(pixels[3*i:], []byte{255, 150, 0})
		}
	}
	rest := obs[lookoutCamera.Size():]
	rest[l.step], rest[35], rest[36] = 1, 2, float32(l.step)
	if l.episodes == 2 && l.step == 4 { // the first reset is made twice
		rest[36] = float32(math.NaN())
	}
}

func showsImages(p page) {
	surefoot.Register(env.Definition{
		Name: "lookout", New: func(env.Options) (env.Env, error) { return env.OneAgent(&lookout{}), nil },
	})
	c, err := surefoot.NewConfig("lookout", surefoot.Settings{
		"steps": 60, "worlds": 1, "ppo.batch": 30, "threads": 1, "image.stack": 2, "eval.keep": "last",
	})
	p.must(err)
	r, err := surefoot.Train(p.Context(), c, surefoot.Options{Out: filepath.Join(p.dir, "a")})
	p.must(err)
	frame := filepath.Join(r.Run, "faults", "0001", "frame.png")
	if _, err := os.Stat(frame); err != nil || len(r.Findings) != 1 || !strings.Contains(r.Findings[0].Message, frame) {
		p.Fatalf("its frame gives %v, and its findings are %v", err, r.Findings)
	}
	hasBlue := func(selector string) string {
		return `document.querySelector("` + selector + `")?.getContext("2d").getImageData(5, 5, 1, 1).data.join()` +
			` == "20,60,200,255"`
	}
	p.open("view=inputs")
	p.shows(".image", "Given as 40x60x3. The network gets 40x60 colour, 2 frames")
	p.shows("figcaption", "newest|1 before|newest, class 0|newest, class 1")
	p.until(hasBlue(".tiles figure + figure canvas"))
	p.open("view=findings")
	p.click(".finding")
	p.until(hasBlue(".frame canvas"))
}
