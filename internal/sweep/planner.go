package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/host/connector"
	"github.com/surefoot-rl/surefoot/internal/rollout/policymap"
)

// DefaultDraws is the number of random draws, unless a request says.
const DefaultDraws = 20

// Request is a sweep as someone asked for it. A number that is 0 was not given.
type Request struct {
	Environment string
	Settings    config.Settings
	// Grid, Random and StopAt are as typed.
	Grid, Random []string
	StopAt       string
	Draws, Seeds int
	Keep         float64
	Episodes     int
	EvalChanges  map[string]string
}

// NewPlan works out a request's trials. It refuses with every problem that their settings have.
func NewPlan(r Request, commands Commands) (*Plan, error) {
	b := &planner{Request: r, newConfig: commands.NewConfig}
	b.base, _ = b.newConfig(r.Environment, r.Settings) // its problems are also the candidates'
	b.plan = &Plan{
		Version: version, Environment: r.Environment, Keys: []string{}, Given: map[string][]string{},
		Episodes: cmp.Or(r.Episodes, 100), EvalChanges: maps.Clone(r.EvalChanges),
	}
	grid := b.axes("--grid", r.Grid, parseGrid)
	random := b.axes("--random", r.Random, parseRandom)
	grid = b.chooseSeeds(grid)
	switch {
	case len(r.Grid)+len(r.Random)+r.Seeds == 0:
		return nil, finding.Refuse("there is nothing to sweep", "List values: --grid ppo.batch=1000,2000,4000",
			"Or draw them: --random learning_rate=log:1e-5:1e-2 --trials 20", "Or repeat one run: --seeds 5")
	case len(r.Random) == 0 && r.Draws > 0:
		b.problems.add("--trials counts the draws of --random, and there is none; to repeat a grid's settings, use --seeds")
	}
	draws, size := 1, float64(len(b.plan.Seeds))
	if len(random) > 0 {
		draws = cmp.Or(r.Draws, DefaultDraws)
	}
	for _, a := range grid {
		size *= float64(len(a.points))
	}
	size *= float64(draws)
	switch {
	case size > maxTrials:
		b.problems.add(fmt.Sprintf("that is %s trials, counting seeds; the limit is %s",
			humanize.Commaf(size), humanize.Comma(maxTrials)))
	case len(b.plan.Keys) > maxKeys:
		b.problems.add(fmt.Sprintf("%d settings vary; the limit is %d", len(b.plan.Keys), maxKeys))
	default:
		b.addCandidates(grid, b.draw(random, draws))
	}
	b.chooseStops()
	return b.plan, b.problems.err()
}

type planner struct {
	Request
	newConfig func(string, config.Settings) (config.Config, error)
	base      config.Config
	plan      *Plan
	problems  problems
}

func (b *planner) axes(flag string, texts []string, parse func(string) (axis, error)) (axes []axis) {
	for _, text := range texts {
		a, err := parse(text)
		for _, key := range a.keys {
			_, fixed := b.Settings[key]
			switch {
			case err != nil:
			case slices.Contains(b.plan.Keys, key):
				err = fmt.Errorf("%s is swept twice", key)
			case fixed:
				err = fmt.Errorf("%s is also given one value for every trial; leave out one or the other", key)
			case key == "seed" && (flag != "--grid" || len(a.keys) > 1 || b.Seeds > 0):
				err = fmt.Errorf("seeds are either counted, by --seeds, or listed by themselves, as in --grid seed=3,7")
			case len(b.plan.Keys) <= maxKeys:
				b.plan.Keys = append(b.plan.Keys, key)
			}
		}
		if err != nil {
			b.problems.add(fmt.Sprintf("%s %.200s: %v", flag, text, err))
		} else {
			axes = append(axes, a)
		}
	}
	return axes
}

// chooseSeeds takes the seeds out of the grid if it lists them, and otherwise counts up from the base config's seed.
func (b *planner) chooseSeeds(grid []axis) []axis {
	p := b.plan
	if i := slices.IndexFunc(grid, func(a axis) bool { return a.keys[0] == "seed" }); i >= 0 {
		for _, point := range grid[i].points[:min(len(grid[i].points), maxSeeds+1)] {
			c := b.base
			if wrong := c.Apply(config.Settings{"seed": config.Text(point[0])}); wrong != nil {
				b.problems.add(wrong...)
			} else if slices.Contains(p.Seeds, c.Seed) {
				b.problems.add("--grid lists seed " + point[0] + " twice")
			}
			p.Seeds = append(p.Seeds, c.Seed)
		}
		grid = slices.Delete(grid, i, i+1)
		p.Keys = slices.DeleteFunc(p.Keys, func(key string) bool { return key == "seed" })
	} else {
		for i := range int64(min(max(b.Seeds, 1), maxSeeds+1)) {
			p.Seeds = append(p.Seeds, (b.base.Seed+i)&math.MaxInt64)
		}
	}
	if len(p.Seeds) > maxSeeds {
		b.problems.add("there are too many seeds; the limit is " + humanize.Comma(maxSeeds))
	}
	return grid
}

// draw gives count different random draws, or all that there are.
func (b *planner) draw(axes []axis, count int) (draws []config.Settings) {
	for i, a := range axes {
		if a.points != nil {
			continue
		}
		takesWhole := func(key string) bool { return isWhole(&b.base, key) }
		axes[i].span.whole = a.span.whole || slices.ContainsFunc(a.keys, takesWhole)
		for _, end := range []float64{a.span.low, a.span.high} { // check both ends, which the draws may miss
			if axes[i].span.whole && end != math.Trunc(end) {
				b.problems.add(fmt.Sprintf("--random %s: the ends must be whole numbers, and %v is not",
					strings.Join(a.keys, "+"), end))
				continue
			}
			for _, key := range a.keys {
				c := b.base
				b.problems.add(c.Apply(config.Settings{key: config.Text(axes[i].span.text(end))})...)
			}
		}
	}
	random := seeds.Seed(b.base.Seed).Named("sweep").Rand()
	seen := map[string]bool{}
	for misses := 0; len(draws) < count && misses < 1000+20*len(draws); misses++ {
		settings := config.Settings{}
		for _, a := range axes {
			put(settings, a.keys, a.draw(random))
		}
		if name := fmt.Sprintf("%q", settings); !seen[name] {
			seen[name] = true
			draws = append(draws, settings)
			misses = 0
		}
	}
	return draws
}

func put(settings config.Settings, keys, texts []string) {
	for i, key := range keys {
		settings[key] = config.Text(texts[i])
	}
}

// addCandidates makes a candidate of each draw at each point of the grid.
func (b *planner) addCandidates(grid []axis, choices []config.Settings) {
	for _, a := range grid {
		var crossed []config.Settings
		for _, choice := range choices {
			for _, point := range a.points {
				crossed = append(crossed, maps.Clone(choice))
				put(crossed[len(crossed)-1], a.keys, point)
			}
		}
		choices = crossed
	}
	seen := map[string]bool{}
	opponents := map[string]bool{}
	algos := map[string]bool{}
	size := 0
	for _, choice := range choices {
		maps.Copy(choice, b.Settings)
		c, err := b.newConfig(b.Environment, choice)
		opponent := cmp.Or(c.Eval.Opponent, c.Opponent)
		if err == nil && len(b.EvalChanges) > 0 {
			maps.Copy(choice, typed(b.EvalChanges))
			var scoring config.Config
			scoring, err = b.newConfig(b.Environment, choice)
			b.anchorEvalChanges(&scoring)
			opponent = cmp.Or(b.EvalChanges["opponent"], opponent)
		}
		opponents[opponent], algos[c.Algo] = true, true
		if err == nil && connector.For(c.Environment).UserStarted {
			err = finding.Refuse("a sweep starts its own games, and "+c.Environment+" waits for someone to start one",
				"Build the game, and name it as exec:./game, godot:./game or unity:./Build.")
		}
		if err != nil {
			b.problems.refusal(err)
			continue
		}
		c.Seed = b.plan.Seeds[0]
		text := string(c.TOML())
		candidate := Candidate{Settings: map[string]any{}, Steps: c.Steps}
		for _, key := range b.plan.Keys {
			candidate.Settings[key] = plain(valueOf(&c, key))
		}
		size += len(text)
		if size > maxConfigBytes {
			b.problems.add("the trials' settings come to more than 64 MiB, which is the limit")
			return
		}
		if !seen[text] { // 1000 and 1e3 are one value
			seen[text] = true
			b.plan.Candidates = append(b.plan.Candidates, candidate)
			b.plan.configs = append(b.plan.configs, text)
			b.plan.Given[b.plan.kindOf(len(b.plan.Candidates)-1)] = c.Given()
		}
	}
	b.plan.AgainstSelf, b.plan.MixedOpponents = opponents[policymap.SelfPlay], len(opponents) > 1
	if len(b.plan.Candidates) > 0 {
		b.refuseUnusedKeys(algos)
	}
}

// anchorEvalChanges replaces the paths in the eval settings with the absolute ones from a config that has them.
func (b *planner) anchorEvalChanges(c *config.Config) {
	for key := range b.EvalChanges {
		if text, isText := valueOf(c, key).(string); isText && text != "" && !isWorldsOwn(key) {
			b.plan.EvalChanges[key] = text
		}
	}
}

// refuseUnusedKeys finds settings that vary, but belong to an algorithm that no trial uses.
func (b *planner) refuseUnusedKeys(algos map[string]bool) {
	read := map[string]bool{}
	for _, a := range config.Algorithms {
		read[a.Section] = read[a.Section] || algos[a.Name]
	}
	for _, key := range b.plan.Keys {
		path := strings.Split(key, ".")
		if len(path) > 2 && path[0] == "groups" {
			path = path[2:]
		}
		if isRead, isAlgo := read[path[0]]; isAlgo && !isRead {
			b.problems.add(fmt.Sprintf("%s would change nothing, since no trial uses %s; to use it, add --algo %[2]s",
				key, path[0]))
		}
	}
}

// chooseStops reads counts of steps, and percentages of the shortest trial.
func (b *planner) chooseStops() {
	p := b.plan
	switch {
	case b.StopAt == "" && b.Keep != 0:
		b.problems.add("--keep needs --stop-at, as in --stop-at 25%,50%")
	case !(b.Keep >= 0 && b.Keep < 1):
		b.problems.add(fmt.Sprintf("--keep %v: it must be a share above 0 and below 1, such as 0.5", b.Keep))
	case strings.Count(b.StopAt, ",") >= maxStops:
		b.problems.add(fmt.Sprintf("--stop-at has too many stops; the limit is %d", maxStops))
		return
	}
	if b.StopAt == "" {
		return
	}
	shortest, longest := int64(math.MaxInt64), int64(0)
	for _, c := range p.Candidates {
		shortest, longest = min(shortest, c.Steps), max(longest, c.Steps)
	}
	for text := range strings.SplitSeq(b.StopAt, ",") {
		steps, err := config.Text(text).Int()
		if percent, ok := strings.CutSuffix(strings.TrimSpace(text), "%"); ok {
			share, _ := strconv.ParseFloat(percent, 64)
			if share > 0 && share < 100 {
				steps = int(math.Ceil(share * float64(shortest) / 100))
				err = nil
			}
		}
		if err != nil || steps < 1 {
			b.problems.add(fmt.Sprintf("--stop-at %.200s: it must be a count of steps, such as 2e4, "+
				"or a part of the run, such as 25%%", text))
		} else if longest > 0 && int64(steps) >= longest {
			b.problems.add(fmt.Sprintf("--stop-at %s: the trials have ended by then, at %s steps",
				text, humanize.Comma(longest)))
		}
		p.StopAt = append(p.StopAt, int64(steps))
	}
	slices.Sort(p.StopAt)
	p.StopAt = slices.Compact(p.StopAt)
	p.Keep = cmp.Or(b.Keep, 0.5)
}
