package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// unitySteps is where the game stops measuring. It is just under the file's max_steps, which each trainer counts in
// its own way.
const unitySteps = 59_000

// unityRun is what bench/balance reports of one trainer's run.
type unityRun struct {
	Seconds    float64 `json:"seconds"`
	GameCPU    float64 `json:"game_cpu"`
	Return     float64 `json:"return"`
	TrainerCPU float64 `json:"trainer_cpu"`
}

// unity trains one stand-in game with mlagents-learn and with Surefoot in turn, from one YAML file.
func (b *bench) unity(args []string) error {
	flags := flag.NewFlagSet("unity", flag.ExitOnError)
	seeds := flags.Int("seeds", 3, "runs of each trainer")
	python := flags.String("mlagents", "", "a Python that has mlagents 1.1.0")
	_ = flags.Parse(args) // it exits on an error
	if *python == "" {
		return errors.New("give -mlagents PYTHON, for a Python 3.10.12 after: pip install mlagents==1.1.0")
	}
	game := filepath.Join(b.scratch, "Balance.x86_64") // mlagents-learn looks for this ending, on Linux
	if _, err := execute(nil, "go", "build", "-o", game, "./bench/balance"); err != nil {
		return err
	}
	printHeader("lrrrrr", "Trainer", "Seed", "Steps a second", "Its CPU seconds", "The game's", "Return")
	var speedups, savings []float64
	for seed := 1; seed <= *seeds; seed++ {
		peer, err := b.trainUnity("mlagents-learn", seed, func(gameArgs []string) *exec.Cmd {
			return b.mlagentsLearn(*python, game, seed, gameArgs)
		})
		if err != nil {
			return err
		}
		own, err := b.trainUnity("Surefoot", seed, func(gameArgs []string) *exec.Cmd {
			list, _ := json.Marshal(gameArgs)
			return exec.Command(b.binary, "train", unitySettings, "--seed", fmt.Sprint(seed), "--out", b.newRun(),
				"--set", "environment=unity:"+game, "--set", "unity.args="+string(list))
		})
		if err != nil {
			return err
		}
		speedups = append(speedups, peer.Seconds/own.Seconds)
		savings = append(savings, (peer.TrainerCPU+peer.GameCPU)/(own.TrainerCPU+own.GameCPU))
	}
	fmt.Printf("\nThe medians: %.1f times the steps a second, and %.1f times the steps for each CPU second.\n",
		median(speedups), median(savings))
	return nil
}

var unitySettings = filepath.Join("bench", "balance", "config.yaml")

func (b *bench) mlagentsLearn(python, game string, seed int, gameArgs []string) *exec.Cmd {
	port := 5005
	if free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err == nil {
		port = free.Addr().(*net.TCPAddr).Port
		_ = free.Close()
	}
	return exec.Command(python, append([]string{
		filepath.Join("bench", "unity_peer.py"), unitySettings, "--env", game, "--seed", fmt.Sprint(seed),
		"--results-dir", b.newRun(), "--base-port", fmt.Sprint(port), "--env-args",
	}, gameArgs...)...)
}

// trainUnity runs a trainer, which is to give the game some arguments, and prints its row.
func (b *bench) trainUnity(name string, seed int, command func(gameArgs []string) *exec.Cmd) (r unityRun, err error) {
	report := b.newRun()
	trainer := command([]string{"--steps", fmt.Sprint(unitySteps), "--report", report, "--bench", fmt.Sprint(os.Getpid())})
	out, err := trainer.CombinedOutput()
	var text []byte
	if err == nil {
		text, err = os.ReadFile(report)
	}
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err != nil {
		return r, fmt.Errorf("%s: %w\n%s", strings.Join(trainer.Args, " "), err, out)
	}
	fmt.Printf("| %s | %d | %.0f | %.1f | %.1f | %.1f |\n",
		name, seed, unitySteps/r.Seconds, r.TrainerCPU, r.GameCPU, r.Return)
	return r, nil
}
