package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// export times one decision of a 64x64 policy for flight, in the C export and in ONNX Runtime.
// It then times one from images.
func (b *bench) export() error {
	trained, _, err := b.train("flight", "steps=50000", "net.hidden=[64,64]")
	if err != nil {
		return err
	}
	graph, program := filepath.Join(b.scratch, "pilot.onnx"), filepath.Join(b.scratch, "decide.exe")
	for _, file := range []string{graph, filepath.Join(b.scratch, "pilot.h")} {
		if _, err := execute(nil, b.binary, "export", trained.Run, "--out", file); err != nil {
			return err
		}
	}
	var peer struct {
		Version       string
		Policy, Empty float64
	}
	var whole, net []float64
	for range b.repeats {
		if _, err := execute(&peer, b.python, filepath.Join("bench", "decide.py"), graph); err != nil {
			return err
		}
		whole = append(whole, peer.Policy)
		net = append(net, peer.Policy-peer.Empty)
	}
	fmt.Printf("One decision, in processor time. Medians of %d.\n", b.repeats)
	printHeader("lrr", "Runs it", "Microseconds", "Times as fast")
	fmt.Printf("| ONNX Runtime %s, called from Python | %.2f | |\n", peer.Version, median(whole))
	fmt.Printf("| The same, less the time of an empty graph | %.2f | 1.0 |\n", median(net))
	source := filepath.Join("bench", "testdata", "decide.c")
	for _, flags := range []string{"-O2", "-O3", "-O2 -DPILOT_NO_INTRINSICS"} {
		args := append(strings.Fields(flags), "-I", b.scratch, source, "-o", program)
		if _, err := execute(nil, "cc", args...); err != nil {
			return err
		}
		times := make([]float64, b.repeats)
		for i := range times {
			if _, err := execute(&times[i], program); err != nil {
				return err
			}
		}
		fmt.Printf("| The C export, `cc %s` | %.2f | %.1f |\n", flags, median(times), median(net)/median(times))
	}
	return b.exportNature()
}
