package main

import (
	"encoding/json"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/surefoot-rl/surefoot/internal/testutil/unitygame"
)

// meter measures any trainer in the same way. After --steps decisions, it writes a report to the file --report.
type meter struct {
	steps, taken int
	began        time.Time
	beganCPU     cpuTime
	// These are of the lives that end in the last quarter.
	lives, total float64
}

func newMeter() meter {
	steps, _ := strconv.Atoi(unitygame.Argument("--steps"))
	return meter{steps: steps}
}

func (m *meter) step(ended bool, lifeReturn float64) {
	if m.taken++; m.taken == 1 && m.steps > 0 {
		m.began, m.beganCPU = time.Now(), readCPU()
	}
	if ended && 4*m.taken > 3*m.steps {
		m.lives++
		m.total += lifeReturn
	}
	if m.taken != m.steps {
		return
	}
	seconds, cpu := time.Since(m.began).Seconds(), readCPU()
	report, err := json.Marshal(map[string]float64{
		"seconds": seconds, "return": m.total / m.lives,
		"game_cpu": cpu.game - m.beganCPU.game, "trainer_cpu": cpu.trainer - m.beganCPU.trainer,
	})
	if err == nil {
		err = os.WriteFile(unitygame.Argument("--report"), report, 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// cpuTime is in seconds.
type cpuTime struct{ game, trainer float64 }

// readCPU takes the trainer to be every process between the game and the one whose id is --bench.
func readCPU() (cpu cpuTime) {
	bench, _ := strconv.Atoi(unitygame.Argument("--bench"))
	own := int32(os.Getpid())
	for id := own; id != int32(bench); {
		p := &process.Process{Pid: id}
		times, err := p.Times()
		if err == nil {
			id, err = p.Ppid()
		}
		switch {
		case err != nil:
			log.Fatal(err)
		case p.Pid == own:
			cpu.game = times.User + times.System
		default:
			cpu.trainer += times.User + times.System
		}
	}
	return cpu
}
