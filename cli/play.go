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
		Short: "Play a game against a trained agent",
		Long: `Play one game against a run's agent, in the terminal. Type a move, or q to quit.
The game must have two players, and its action must be one discrete choice.`,
		Example: `  surefoot play runs/bao
  surefoot play runs/bao --second --record mine.sfrec`,
		Args: exactlyOne("a run's folder"), ValidArgsFunction: completeRun,
	}
	second := command.Flags().Bool("second", false, "let the agent move first")
	noise := command.Flags().Float64("noise", 0, "make the agent weaker, with a noise of `X` as in eval")
	record := command.Flags().String("record", "", "add your moves to the recording in `FILE`")
	flags := a.worldFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		settings, err := flags.settings()
		if err != nil {
			return err
		}
		settings["seat"] = "second" // this is the agent's seat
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
			recorded := surefoot.Result{Recorded: a.result.Recorded, Withheld: a.result.Withheld}
			defer terminal.Recorded(a.textOutput(), recorded, *record, a.program+" imitate "+shell.Quote(*record))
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
	settings["guard.step_timeout"] = "1000h"
	settings["guard.on_fault"] = "stop"
	ctx, quit := context.WithCancelCause(watchdog.Unobserved(ctx))
	return ctx, &player{in: bufio.NewScanner(a.stdin), out: a.textOutput(), quit: quit}
}

func (p *player) print(text string) { _, _ = fmt.Fprint(p.out, shell.Printable(text)) }

func (p *player) move(t env.Turn) error {
	if len(t.Action) != 1 || len(t.Legal) == 0 {
		return errors.New("you can play only if the action is one discrete choice")
	}
	p.last = t
	name := strconv.Itoa
	if board, ok := t.World.(env.Playable); ok {
		name = board.MoveName
		p.print("\n" + board.Show(t.Slot) + "\n")
	} else {
		p.print("\n" + describeView(t))
	}
	var choices []int
	var names []string
	for choice, allowed := range t.Legal {
		if allowed {
			choices = append(choices, choice)
			names = append(names, name(choice))
		}
	}
	for {
		p.print("Your move (" + strings.Join(names, " ") + "; q quits): ")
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
		p.print(fmt.Sprintf("%q is not a legal move here.\n", typed))
	}
}

func (p *player) finish(r surefoot.Result) {
	if board, ok := p.last.World.(env.Playable); ok {
		p.print("\n" + board.Show(p.last.Slot) + "\n")
	}
	outcome := "The game is a draw."
	for _, g := range r.Groups {
		if g.Games != nil && g.Wins > 0 {
			outcome = "The agent wins."
		} else if g.Games != nil && g.Losses > 0 {
			outcome = "You win."
		}
	}
	p.print(outcome + "\n")
}
