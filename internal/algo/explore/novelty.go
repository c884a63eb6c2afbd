package explore

import (
	"errors"
	"math"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/compute"
	"github.com/surefoot-rl/surefoot/internal/core/trajectory"
	"github.com/surefoot-rl/surefoot/internal/lib/safetensors"
)

// tableSize is the entries in each table of hashes. Features that share an entry are counted as one.
const tableSize = 1 << 18

// novelty scores the observation that each step leads to. It is 0 if the life has met the same features before,
// and otherwise 1/sqrt(the visits to the rarest of them). The first part never fades, which suits levels that change
// with each episode, and the second leads away from the start of one that does not (Henaff et al., 2023).
// Counting each feature apart tells a new thing from a new arrangement of old ones, of which there is no end.
type novelty struct {
	Cells *cells `json:"cells,omitempty"`

	// visits is by feature. recent marks pairs of a life and an observation, until a later pair takes the entry.
	visits []float32
	recent []byte

	scores   []float64
	features []uint64
}

// score gives a number for each of the batch's steps, with a mean of 0 and a spread of 1.
// So it makes a life's end neither better nor worse than going on as usual.
func (n *novelty) score(batch []*trajectory.Segment, in compute.Inputs) []float64 {
	n.scores = n.scores[:0]
	if !slices.ContainsFunc(batch, func(s *trajectory.Segment) bool { return s.Len() > 0 }) {
		return nil
	}
	if n.Cells == nil {
		n.Cells = fitCells(batch, in)
		n.visits, n.recent = make([]float32, tableSize), make([]byte, tableSize)
	}
	var sum, count float64
	for _, s := range batch {
		for row := range s.Rows() {
			if row == 0 && s.Age > 0 { // it ended the life's last segment
				continue
			}
			n.features = n.Cells.appendFeatures(n.features[:0], s, row, in)
			score := n.visit(s.Life, n.features)
			if row > 0 {
				n.scores = append(n.scores, score)
				sum += score
				count++
			}
		}
		if s.Rows() == s.Len() && s.Len() > 0 { // the step that terminated led to no observation
			n.scores = append(n.scores, math.NaN())
		}
	}
	standardize(n.scores, sum/max(count, 1))
	return n.scores
}

func (n *novelty) visit(life uint64, features []uint64) float64 {
	pair := mix(0, life)
	for _, feature := range features {
		pair = mix(pair, feature)
	}
	entry, mark := &n.recent[pair%tableSize], byte(1+pair>>32%255)
	if *entry == mark {
		return 0
	}
	*entry = mark
	fewest := float32(math.MaxFloat32)
	for _, feature := range features {
		n.visits[feature%tableSize]++
		fewest = min(fewest, n.visits[feature%tableSize])
	}
	return 1 / math.Sqrt(float64(fewest))
}

// standardize takes the mean from each score, and divides by their spread. A NaN stands for the mean.
func standardize(scores []float64, mean float64) {
	for i, score := range scores {
		scores[i] = score - mean
		if math.IsNaN(score) {
			scores[i] = 0
		}
	}
	// If all are alike, what is left is rounding.
	spread := max(math.Sqrt(dot(scores, scores)/float64(len(scores))), mean/10, math.SmallestNonzeroFloat32)
	for i := range scores {
		scores[i] /= spread
	}
}

func (n *novelty) export(file *safetensors.File, prefix string) {
	if n.Cells != nil {
		safetensors.Put(file, prefix+"visits", slices.Clone(n.visits))
		safetensors.Put(file, prefix+"recent", slices.Clone(n.recent))
	}
}

func (n *novelty) restore(file *safetensors.File, prefix string) error {
	if n.Cells == nil {
		return nil
	}
	visits, visitsErr := safetensors.Get[float32](file, prefix+"visits", tableSize)
	recent, recentErr := safetensors.Get[byte](file, prefix+"recent", tableSize)
	n.visits, n.recent = visits, recent
	return errors.Join(visitsErr, recentErr)
}
