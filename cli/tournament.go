package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

func (a *app) tournamentCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tournament PLAYER...",
		Short: "Rate runs, their earlier policies and scripts against one another",
		Long: `Have every player meet every other, on the same episodes from both seats. Print their win rates
and Elo ratings, and save them for the board. The runs are not changed. A player is one of these:

  RUN                a run's folder, or a policy file
  RUN@STEPS          the run's past self or checkpoint of that step
  random             a player that takes any legal action
  NAME               an opponent that the world offers
  file.py:function   your Python function

A run that is named alone meets its earlier policies, the world's own opponents and random.
The table marks an easy, a medium and a hard policy. eval, play and export take the same names.`,
		Example: `  surefoot tournament runs/bao
  surefoot tournament runs/bao runs/bao-2 greedy search --games 400
  surefoot tournament runs/tanks runs/tanks@500000 bots.py:rush`,
		Args: somePlayers, ValidArgsFunction: completeRun,
	}
	var o surefoot.TournamentOptions
	own := command.Flags()
	own.Var((*countFlag)(&o.Games), "games", "have each pair play `N` games, half from each seat (default 100)")
	earlier := own.Int("earlier", 0,
		"also enter up to `N` earlier policies of each run (default: 7 for a run that is named alone)")
	opening := own.Int("opening", 0,
		"play the first `N` steps of each game at random (default: a few, if the world has no chance in it)")
	own.Float64Var(&o.Noise, "noise", 0, "how randomly every policy acts, as `X` does in eval (default: its own)")
	own.StringVar(&o.Out, "out", "", "save the table in `FOLDER` (default: a new folder under runs)")
	labels := own.StringArray("label", nil, "call a script by another name, as `NAME=PLAYER`")
	_ = own.MarkHidden("label") // it is for the Python package, whose functions are in a temporary file
	flags := a.worldFlags(command)
	flags.add("env", "environment", "play in `ENV` (default: the first run's)")
	flags.add("seed", "seed", "use `N` as the seed of the episodes (default: the first run's seed)")
	_ = command.RegisterFlagCompletionFunc("env", completeEnvironment)
	command.RunE = func(_ *cobra.Command, players []string) (err error) {
		if o.Settings, err = flags.settings(); err != nil {
			return err
		}
		if own.Changed("earlier") {
			o.Earlier = earlier
		}
		if own.Changed("opening") {
			o.Opening = opening
		}
		o.Labels = map[string]string{}
		for _, label := range *labels {
			name, player, _ := strings.Cut(label, "=")
			o.Labels[player] = name
		}
		o.Greedy = asksGreedy(command, o.Noise)
		view := terminal.NewTournamentView(a.stderr)
		o.Progress = view.Update
		if a.progressJSON {
			_, forProgram := a.jsonProgress(command.Context())
			o.Progress = forProgram.Progress
		}
		a.result, err = surefoot.Tournament(command.Context(), players, o)
		view.Close()
		terminal.World(a.textOutput(), a.result)
		a.showFindings()
		if table := a.result.Tournament; table != nil {
			terminal.Tournament(a.textOutput(), a.result, a.exportLevels(table))
		}
		return err
	}
	return command
}

func somePlayers(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("tournament needs players, as in: surefoot tournament runs/bao")
	}
	return nil
}

// exportLevels suggests exporting the easy, medium and hard policies as they played.
func (a *app) exportLevels(table *surefoot.Table) (next []terminal.NextStep) {
	for _, p := range slices.Backward(table.Players) {
		if p.Level == "" {
			continue
		}
		command := fmt.Sprintf("export %s --out %s.onnx", shell.Quote(p.Name), p.Level)
		if table.Noise != nil {
			command += fmt.Sprint(" --noise ", *table.Noise)
		}
		next = append(next, a.nextStep("Export "+p.Level, command))
	}
	return next
}
