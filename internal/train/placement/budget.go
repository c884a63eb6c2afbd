package placement

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/algo"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/sysmem"
)

// Budget refuses a run that cannot fit in memory. It counts only what is sure to be needed.
type Budget struct {
	own    []algo.Need
	shared algo.Need // of the group whose share would be smallest
}

// Admit adds a group's needs, if the total fits in so many gigabytes. With 0, the limit is the machine's memory.
func (b *Budget) Admit(group string, needs []algo.Need, gigabytes float64) error {
	return b.admit(group, needs, gigabytes, func(float64) []string { return nil })
}

// with is the budget once it has a group's needs.
func (b *Budget) with(group string, needs []algo.Need) *Budget {
	next := *b
	for _, n := range needs {
		if !n.Shared {
			n.What = fmt.Sprintf("group %s's %s", group, n.What)
			next.own = append(slices.Clip(next.own), n)
		} else if next.shared.Bytes == 0 || n.Bytes < next.shared.Bytes {
			next.shared = n
		}
	}
	return &next
}

func (b *Budget) total() float64 {
	total := b.shared.Bytes
	for _, n := range b.own {
		total += n.Bytes
	}
	return total
}

func (b *Budget) admit(group string, needs []algo.Need, gigabytes float64, advise func(limit float64) []string) error {
	next := b.with(group, needs)
	total := next.total()
	limit, whose, cure := memoryLimit(gigabytes)
	if total <= limit || limit == 0 {
		*b = *next
		return nil
	}
	all := append(slices.Clone(next.own), next.shared)
	slices.SortStableFunc(all, func(a, b algo.Need) int { return bySize(b, a) })
	var lines []string
	for _, n := range all[:min(len(all), 5)] {
		if n.Bytes > total/20 {
			lines = append(lines, fmt.Sprintf("%s for %s. That is less with %s.", size(n.Bytes), n.What, n.Cure))
		}
	}
	headline := fmt.Sprintf("the run needs at least %s of memory, and %s %s", size(total), whose, size(limit))
	return finding.Refuse(headline, slices.Concat(lines, advise(limit), []string{cure})...)
}

func memoryLimit(gigabytes float64) (bytes float64, whose, cure string) {
	m := sysmem.ReadMemory()
	bytes, whose = float64(m.Total), "this machine has"
	cure = "To allow more, as with swap: --set guard.memory_gb=GIGABYTES"
	if gigabytes > 0 {
		bytes, whose = gigabytes*1e9, "guard.memory_gb allows"
	} else if m.Container > 0 {
		bytes, whose = float64(m.Container), "its container allows"
	}
	if usable := m.Usable(); m.Addressable > 0 && usable < bytes {
		return usable, "the limit on this process's address space leaves room for", sysmem.RaiseLimit
	}
	return bytes, whose, cure
}

func size(bytes float64) string { return humanize.SIWithDigits(bytes, 1, "B") }
