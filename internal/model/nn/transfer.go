package nn

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/surefoot-rl/surefoot/internal/compute"
)

// Label says what one input or output means, wherever it is placed. Option tells apart the classes of one category,
// or the options of one choice.
type Label struct {
	Name          string
	Index, Option int
}

// InputLabels names the plain inputs of an observation, or of a set's element.
type InputLabels struct {
	Name            string // of the set
	Floats, Classes []Label
}

// Labels names all that a network reads and gives.
type Labels struct {
	InputLabels
	Sets   []InputLabels
	Images []string
	// Action is what a critic reads. An output that has no labels is known by its places.
	Action  []Label
	Outputs map[string][]Label
}

// Weights is a network with its flat buffer, and what its inputs and outputs mean.
type Weights struct {
	*Network
	Flat   []float32
	Labels Labels
}

// Transfer copies each weight that means the same in both networks. A new input gets weights of zero, so it has no
// effect at first. A new option gets the mean of its choice's others, so it is not the best. The rest stay as they are.
func Transfer(to, from Weights) {
	sources := from.tensors()
	for key, t := range to.tensors() {
		source, found := sources[key]
		if !found {
			continue
		}
		rows, columns := Places(source.rows), t.sourceColumns(source)
		for r, label := range t.rows {
			row := Row(to.Flat, t.Matrix, r)
			if place, kept := rows[label]; kept {
				mixInto(row, Row(from.Flat, source.Matrix, place), columns)
			} else {
				clear(row)
			}
		}
	}
}

// Places gives the index of each label.
func Places(labels []Label) map[Label]int {
	places := make(map[Label]int, len(labels))
	for i, label := range labels {
		places[label] = i
	}
	return places
}

func mixInto(row, source []float32, columns [][]int) {
	for c, places := range columns {
		if len(places) > 0 {
			row[c] = 0
		}
		for _, place := range places {
			row[c] += source[place] / float32(len(places))
		}
	}
}

type labelledTensor struct {
	compute.Matrix
	rows, columns []Label
}

// sourceColumns gives, for each column, those of the source whose mean it takes.
func (t labelledTensor) sourceColumns(source labelledTensor) [][]int {
	places, columns := Places(source.columns), make([][]int, len(t.columns))
	choices := map[Label][]int{}
	for c, label := range t.columns {
		if place, kept := places[label]; kept {
			columns[c] = []int{place}
			label.Option = 0
			choices[label] = append(choices[label], place)
		}
	}
	for c, label := range t.columns {
		if label.Option = 0; columns[c] == nil {
			columns[c] = choices[label]
		}
	}
	return columns
}

// tensors lists them by their node's lasting name, and their place among its own.
func (w Weights) tensors() map[Label]labelledTensor {
	outputs, results := map[int][]Label{}, w.results()
	for name, node := range w.Outputs {
		outputs[node] = w.Labels.Outputs[name]
	}
	all := map[Label]labelledTensor{}
	for i, n := range w.Nodes {
		inputs := w.Labels.InputLabels
		switch {
		case n.Op == Attention:
			inputs = w.Labels.Sets[n.Set]
		case len(n.Inputs) > 0:
			inputs.Floats = results[n.Inputs[0]]
		}
		for place, m := range w.Matrices[i] {
			t := labelledTensor{m, numbered("", m.Rows), numbered("", m.Columns)}
			if (n.Op == Linear || n.Op == Attention) && place < 2 && m.Rows > 0 { // its weight, and then its table
				t.rows = [...][]Label{inputs.Floats, inputs.Classes}[place]
			}
			if outputs[i] != nil {
				t.columns = outputs[i]
			}
			all[Label{Name: w.lastingName(n), Index: place}] = t
		}
	}
	return all
}

// results labels what each node gives.
func (w Weights) results() [][]Label {
	results := make([][]Label, len(w.Nodes))
	for i, n := range w.Nodes {
		switch {
		case n.Op == Floats:
			results[i] = w.Labels.Floats
		case n.Op == Action:
			results[i] = w.Labels.Action
		case n.Op == Image:
			results[i] = numbered(w.Labels.Images[n.Image], n.Width)
		case n.Op == Concat:
			for _, input := range n.Inputs {
				results[i] = slices.Concat(results[i], results[input])
			}
		case n.Name == "":
			results[i] = numbered(results[n.Inputs[0]][0].Name, n.Width)
		default:
			results[i] = numbered(w.lastingName(n), n.Width)
		}
	}
	return results
}

var fieldNumber = regexp.MustCompile(`\.(set|image)\.(\d+)`)

// lastingName is a node's name, with the name of its set or image in place of the number.
func (w Weights) lastingName(n Node) string {
	match := fieldNumber.FindStringSubmatch(n.Name)
	if match == nil {
		return n.Name
	}
	number, _ := strconv.Atoi(match[2])
	field := ""
	switch {
	case match[1] == "set" && number < len(w.Labels.Sets):
		field = w.Labels.Sets[number].Name
	case match[1] == "image" && number < len(w.Labels.Images):
		field = w.Labels.Images[number]
	}
	return fieldNumber.ReplaceAllLiteralString(n.Name, "."+match[1]+"."+strconv.Quote(field))
}

func numbered(name string, count int) []Label {
	labels := make([]Label, count)
	for i := range labels {
		labels[i] = Label{Name: name, Index: i}
	}
	return labels
}
