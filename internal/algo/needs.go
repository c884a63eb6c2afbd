package algo

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/compute/cpu"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/preprocess"
)

// Need is the least memory that one part of a learner will come to take.
type Need struct {
	Bytes float64
	// What it is for, and the settings that make it smaller.
	What, Cure string
	// Smaller is one step of the cure. It is nil if none is left.
	Smaller config.Settings
	// Shared means that the groups divide this among them, as they do PPO's batch.
	Shared bool
}

// NeedOf is for so many things of one size, where a setting says how many.
func NeedOf(what, setting string, count int64, bytesEach float64) Need {
	const least = 100 // that every such setting takes
	n := Need{Bytes: float64(count) * bytesEach, What: what, Cure: "a smaller " + setting}
	if count > least {
		n.Smaller = config.Settings{setting: roundBelow(count)}
	}
	return n
}

// roundBelow is the greatest of 1, 2, 5, 10, 20 and so on that is under n.
func roundBelow(n int64) (below int64) {
	for power := int64(1); power < n; power *= 10 {
		for _, digit := range []int64{1, 2, 5} {
			if digit*power < n {
				below = digit * power
			}
		}
	}
	return below
}

// weightCopies counts the weights themselves, those that act, the gradient and its two shards,
// the optimiser's two moments, the two last good states, four earlier policies that may be shipped,
// and a checkpoint's copy of nine of these.
const weightCopies = 22

// NetworkNeeds is for the networks of a kind of policy, and a gradient of so many rows, which a setting decides.
// It refuses a policy that is past the limit.
func (s Setup) NetworkNeeds(kind, rowsSetting string, rows int) ([]Need, error) {
	design := s.Design()
	design.Kind = kind
	cure := "a narrower net.hidden, or a smaller observation"
	if len(design.Images) > 0 {
		cure = "a smaller image.size or net.encoder, or a narrower net.hidden"
	}
	if s.Central != nil && len(s.Central.State) > 0 {
		cure += ", or critic.state=false"
	}
	if weights := design.Cost().Weights; weights > model.MaxWeights {
		cause := fmt.Sprintf("group %s's network would have %s weights; the limit is %s",
			s.Group.Name, humanize.Commaf(weights), humanize.Comma(model.MaxWeights))
		return nil, finding.Refuse(cause, "Give it "+cure+".")
	}
	cost := design.LearningCost(s.Central)
	weights := Need{Bytes: 4 * weightCopies * cost.Weights, What: "networks", Cure: cure, Smaller: s.smallerNetwork()}

	// The CPU keeps every layer's results and gradients for all the rows, unless they are so many that it takes them
	// in blocks. An activation's count stands for its layer's gradient, and an image is read in place.
	if s.RowSizes().Pixels == 0 || rows > cpu.MaxPieceRows {
		return []Need{weights}, nil
	}
	maps := NeedOf("feature maps", rowsSetting, int64(rows), 4*(cost.Values-float64(s.RowSizes().Pixels)))
	if maps.Smaller == nil {
		maps.Cure, maps.Smaller = cure, weights.Smaller
	}
	return []Need{weights, maps}, nil
}

// smallerNetwork halves the hidden layers or the images' sides, whichever saves more weights.
func (s Setup) smallerNetwork() (best config.Settings) {
	const leastWidth, leastSide = 16, 32
	design, hidden := s.Design(), slices.Clone(s.Config.Net.Hidden)
	for i, width := range hidden {
		hidden[i] = max(width/2, min(width, leastWidth))
	}
	steps := []config.Settings{{"net.hidden": hidden}}
	for _, im := range design.Images {
		if min(im.Height, im.Width) >= 2*leastSide {
			steps = append(steps, config.Settings{"image.size": []int{im.Height / 2, im.Width / 2}})
		}
	}
	fewest := design.Cost().Weights
	for _, step := range steps {
		if weights := s.With(step).Design().Cost().Weights; weights < fewest {
			best, fewest = step, weights
		}
	}
	return best
}

// With is the setup under other settings, which must be valid.
func (s Setup) With(settings config.Settings) Setup {
	changed := *s.Config
	changed.Apply(settings)
	s.Config = &changed
	return s
}

// RowSizes is those of one step, as the networks get it: the bytes of its images, and the counts of its other values.
type RowSizes struct{ Pixels, Obs, Action int }

// RowSizes counts from the fields alone.
func (s Setup) RowSizes() (sizes RowSizes) {
	sizes.add(s.Group, Images(s.Config, s.Group))
	if s.Central != nil {
		sizes.add(s.Central.Group(), s.Central.Images)
	}
	return sizes
}

func (r *RowSizes) add(g env.Group, images []preprocess.Image) {
	for _, im := range preprocess.Layout(g, images) {
		r.Pixels += im.Size()
	}
	obs, _, action := preprocess.Rest(g, images).Sizes()
	r.Obs += obs
	r.Action += action
}
