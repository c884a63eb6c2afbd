package render

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/model/schema"
)

// maxHistory is the most values in a History.
const maxHistory = 200

// History is the values that led up to a finding, oldest first.
type History struct {
	Name string `json:"name"`
	// Values are text, since JSON has no NaN.
	Values []string `json:"values"`
}

var earlierValues = regexp.MustCompile(`(?m)^  (.+) on the (?:step|two steps|three steps) before: (.+)$`)

// Quoted is the short history that a finding's message gives, if it gives one.
func Quoted(f *finding.Finding) (h History) {
	_, rest, found := strings.Cut(f.Headline(), "observation "+f.Field+" is ")
	last, _, _ := strings.Cut(rest, ",")
	if _, err := strconv.ParseFloat(last, 64); !found || err != nil {
		return h
	}
	if before := earlierValues.FindStringSubmatch(f.Message); before != nil && before[1] == f.Field {
		h.Values = strings.Split(before[2], ", ")
	}
	return History{f.Field, append(h.Values, last)}
}

// Traceable reports whether a finding is about one value of one agent, which a replay could follow.
func Traceable(f *finding.Finding) bool {
	return f.Report != "" && (f.Code == "reward.nonfinite" || Quoted(f).Values != nil)
}

// Follow gives a function for Tap, which adds to the history the value that a finding is about.
func (h *History) Follow(f *finding.Finding) func(*host.World) error {
	reward := f.Code == "reward.nonfinite"
	h.Name = f.Field
	if reward {
		h.Name = "reward"
	}
	indices, ended := map[int]int{}, false // the field's index, by group
	return func(w *host.World) error {
		agents, _ := w.Driver.Finish()
		for _, a := range agents {
			if a.Name != f.Agent {
				continue
			}
			if _, known := indices[a.Group]; !known {
				indices[a.Group] = indexOf(schema.New(w.Driver.Groups()[a.Group]), f.Field)
			}
			if ended {
				h.Values = nil // they were of an earlier life
			}
			at := indices[a.Group]
			reborn := a.Asked && a.Ending != env.Running
			ended = a.Ending != env.Running
			switch {
			case reward:
				h.add(a.Reward)
			case at < 0:
			case reborn && !isFinite(a.Obs[at]):
				h.Values = nil
				h.add(float64(a.Obs[at]))
			case ended:
				h.add(float64(a.Final[at]))
			case a.Asked:
				h.add(float64(a.Obs[at]))
			}
		}
		return nil
	}
}

func (h *History) add(v float64) {
	h.Values = append(h.Values[max(0, len(h.Values)+1-maxHistory):], schema.Number(v))
}

func indexOf(s *schema.Schema, name string) int {
	for i := range s.Inputs.Size {
		if s.InputName(i) == name {
			return i
		}
	}
	return -1
}
