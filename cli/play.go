package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

var errQuit = errors.New("the player quit")

func (a *app) playCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "play RUN",
		Short: "Play a game against a run's agent",
		Long:  "Play one game against a run's agent, in a world with two sides. Type a move, or q to quit.",
		Example: `  surefoot play runs/bao
  surefoot play runs/bao --second --record mine.sfrec`,
		Args: one("a run's folder"), ValidArgsFunction: completeRun,
	}
	second := command.Flags().Bool("second", false, "let the agent move first")
	noise := command.Flags().Float64("noise", 0, "weaken the agent, as eval's --noise `X` does")
	record := command.Flags().String("record", "", "add your moves to the recording in `FILE`")
	flags := a.worldFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		settings["seat"] = "second"
		if *second {
			settings["seat"] = "first"
		}
		if settings["seed"] == nil {
			settings["seed"] = rand.Int32()
		}
		ctx, p := a.newPlayer(command.Context(), settings)
		defer p.quit(nil)
		a.result, err = surefoot.Evaluate(ctx, args[0], surefoot.EvalOptions{
			Episodes: 1, Noise: *noise, Greedy: asksGreedy(command, *noise),
			Settings: settings, Opponent: p.move, Record: *record,
		})
		if *record != "" && exitStatus(err) != exitUsage {
			defer terminal.Recorded(a.prose(), surefoot.Result{Recorded: a.result.Recorded, Withheld: a.result.Withheld}, *record, a.program+" imitate "+shell.Quote(*record))
		}
		if errors.Is(context.Cause(ctx), errQuit) {
			a.result = surefoot.Result{Status: "interrupted", Recorded: a.result.Recorded, Withheld: a.result.Withheld}
			return nil
		}
		a.showFindings()
		if err == nil {
			p.finish(a.result)
		}
		return err
	}
	return command
}

// player is a person at the terminal.
type player struct {
	in   *bufio.Scanner
	out  io.Writer
	quit func(error)
	last env.Turn
}

// newPlayer gives a context that ends when the person quits, and lets them think for as long as they like.
func (a *app) newPlayer(ctx context.Context, settings surefoot.Settings) (context.Context, *player) {
	settings["guard.step_timeout"], settings["guard.on_fault"] = "1000h", "stop"
	ctx, quit := context.WithCancelCause(watchdog.Unobserved(ctx))
	return ctx, &player{in: bufio.NewScanner(a.stdin), out: a.prose(), quit: quit}
}

func (p *player) say(text string) { _, _ = fmt.Fprint(p.out, shell.Printable(text)) }

func (p *player) move(t env.Turn) error {
	if len(t.Action) != 1 || len(t.Legal) == 0 {
		return errors.New("play is for worlds whose action is one discrete choice")
	}
	p.last = t
	name := strconv.Itoa
	if board, ok := t.World.(env.Playable); ok {
		name = board.MoveName
		p.say("\n" + board.Show(t.Slot) + "\n")
	} else {
		p.say(fmt.Sprintf("\nYou see: %v\n", t.Obs))
	}
	var choices []int
	var names []string
	for choice, allowed := range t.Legal {
		if allowed {
			choices, names = append(choices, choice), append(names, name(choice))
		}
	}
	for {
		p.say("Your move (" + strings.Join(names, " ") + "; q quits): ")
		typed := "q"
		if p.in.Scan() {
			typed = strings.TrimSpace(p.in.Text())
		}
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, typed) }); i >= 0 {
			t.Action[0] = float32(choices[i])
			return nil
		}
		if strings.EqualFold(typed, "q") || strings.EqualFold(typed, "quit") {
			p.quit(errQuit)
			return errQuit
		}
		p.say(fmt.Sprintf("%q is not a legal move here.\n", typed))
	}
}

func (p *player) finish(r surefoot.Result) {
	if board, ok := p.last.World.(env.Playable); ok {
		p.say("\n" + board.Show(p.last.Slot) + "\n")
	}
	verdict := "The game is drawn."
	for _, g := range r.Groups {
		if g.Games != nil && g.Wins > 0 {
			verdict = "The agent wins."
		} else if g.Games != nil && g.Losses > 0 {
			verdict = "You win."
		}
	}
	p.say(verdict + "\n")
}
