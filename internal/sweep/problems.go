package sweep

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
)

// problems gathers what is wrong with many trials' settings. It lists each problem once, and only a few values for
// each reason.
type problems struct {
	list    []string
	seen    map[string]bool
	reasons map[string]int
	more    int
	// ofSettings says that some are bad settings.
	ofSettings bool
}

var (
	badValue    = regexp.MustCompile(`^(\S+) = .*?: (.*)$`)
	badSettings = regexp.MustCompile(`^(bad setting |\d+ bad settings\n  )`)
)

func (p *problems) add(texts ...string) {
	const maxValues, maxProblems = 4, 40
	if p.seen == nil {
		p.seen, p.reasons = map[string]bool{}, map[string]int{}
	}
	for _, text := range texts {
		if p.seen[text] {
			continue
		}
		reason := badValue.ReplaceAllString(text, "$1 $2")
		p.seen[text], p.ofSettings = true, p.ofSettings || reason != text
		p.reasons[reason]++
		switch {
		case p.reasons[reason] > 1 && strings.Contains(reason, "no such setting"):
		case p.reasons[reason] > maxValues || len(p.list) == maxProblems:
			p.more++
		default:
			p.list = append(p.list, text)
		}
	}
}

// refusal adds a trial's refusal. A list of bad settings is split up, since other trials share some of them.
func (p *problems) refusal(err error) {
	text := err.Error()
	if opening := badSettings.FindString(text); opening != "" {
		lines := strings.Split(text[len(opening):], "\n  ")
		p.add(lines[:max(1, len(lines)-1)]...) // the last is advice
		return
	}
	p.add(text)
}

func (p *problems) err() error {
	var advice []string
	if p.more > 0 {
		advice = append(advice, fmt.Sprintf("And %d more.", p.more))
	}
	if p.ofSettings {
		advice = append(advice, "To list the settings: surefoot help settings")
	}
	switch len(p.list) {
	case 0:
		return nil
	case 1:
		return finding.Refuse(p.list[0], advice...)
	}
	cause := fmt.Sprintf("the sweep has %d problems, so no trial was started", len(p.list)+p.more)
	return finding.Refuse(cause, append(p.list, advice...)...)
}
