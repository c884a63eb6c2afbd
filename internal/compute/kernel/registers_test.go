package kernel

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The generator's allocator hands out AVX-512's registers, with no warning, when AVX2's run short.
func TestAVX2KernelsKeepToTheirRegisters(t *testing.T) {
	text, err := os.ReadFile("kernels_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	foreign, checked := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b`), 0
	for function := range strings.SplitSeq(string(text), "TEXT ·") {
		if name, body, _ := strings.Cut(function, "(SB)"); strings.HasSuffix(name, "AVX2") {
			checked++
			if register := foreign.FindString(body); register != "" {
				t.Errorf("%s uses %s", name, register)
			}
		}
	}
	if checked == 0 {
		t.Error("no AVX2 kernel was found")
	}
}
