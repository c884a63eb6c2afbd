package gpu

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// A figure of 0 is one that was not measured. A table shows that as one of these.
const (
	absent     = "-"
	outOfTime  = "no time"
	unmeasured = "not measured"
)

// target is a row of the report's last table.
type target struct{ what, wanted, got, verdict string }

func (b *bench) printf(format string, values ...any) { _, _ = fmt.Fprintf(b.out, format, values...) }

// beginTable begins a section.
func (b *bench) beginTable(title, about string, columns ...string) {
	b.printf("\n## %s\n\n%s\n\n", title, about)
	b.printRow(columns...)
	b.printf("|%s\n", strings.Repeat("---|", len(columns)))
}

func (b *bench) printRow(cells ...string) { b.printf("| %s |\n", strings.Join(cells, " | ")) }

// note keeps something to say below the table.
func (b *bench) note(format string, values ...any) {
	b.problems = append(b.problems, fmt.Sprintf(format, values...))
}

func (b *bench) fail(format string, values ...any) {
	b.failed = true
	b.note(format, values...)
}

func (b *bench) printProblems() {
	for _, problem := range b.problems {
		b.printf("\n```\n%s\n```\n", strings.TrimSpace(problem))
	}
	b.problems = nil
}

// checked adds a target that a result meets by agreeing with another.
func (b *bench) checked(what, wanted, got string, complete, agrees bool) {
	t := target{what, wanted, got, "met"}
	if !agrees {
		t.verdict, b.failed = "**FAILED**", true
	} else if !complete {
		t.verdict = "not all measured"
	}
	b.targets = append(b.targets, t)
}

// held adds a target for a figure of speed, which has a format. It is judged only if that is a GPU's, at full size.
func (b *bench) held(what, format string, got, least float64, comparable bool) {
	t := target{what, fmt.Sprintf(format, least), fmt.Sprintf(format, got), "met"}
	switch {
	case got == 0:
		t.got, t.verdict = absent, unmeasured
	case !b.isHardware():
		t.got, t.verdict = absent, "no GPU"
	case b.shrink > 1 || !comparable:
		t.verdict = "not comparable"
	case got < least:
		t.verdict = "**missed**"
	}
	b.targets = append(b.targets, t)
}

func (b *bench) printTargets() {
	if len(b.targets) == 0 {
		return
	}
	b.beginTable("Targets", b.describeCard(), "What", "Target", "Measured", "Verdict")
	for _, t := range b.targets {
		b.printRow(t.what, t.wanted, t.got, t.verdict)
	}
}

// ratio is 0 unless both were measured.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

func showRatio(x float64) string {
	if x == 0 {
		return absent
	}
	return fmt.Sprintf("%.2f", x)
}

func showRate(rate float64) string {
	if rate == 0 {
		return outOfTime
	}
	return humanize.Comma(int64(math.Ceil(rate)))
}
