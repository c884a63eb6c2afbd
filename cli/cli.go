// Package cli is Surefoot's command line. A Go program gets all of it for its own worlds:
//
//	func main() {
//		surefoot.Register(myWorld)
//		cli.Main()
//	}
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/cluster"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/core/watchdog"
	"github.com/surefoot-rl/surefoot/internal/sweep"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitFault       = 3
	exitInterrupted = 130
)

// Main runs the command in os.Args, and exits. Ctrl-C and SIGTERM make a run save first;
// another, a second or more later, ends it at once.
func Main() {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe must not end a run
	os.Exit(Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs one command, and returns its exit status. A sweep starts the program again for each
// trial, with the same arguments. In that process, Run does the trial and exits.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if sweep.IsTrial() {
		sweep.Serve(ctx, trialCommands)
		os.Exit(exitDone)
	}
	output := &checkedOutput{Writer: stdout}
	if !isTerminal(stdout) { // which must stay known as one
		stdout = output
	}
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, program: programName()}
	root := a.command()
	a.advised = advisedCommand(root)
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(cluster.WithProgram(ctx, version()))
	if err != nil && !a.began { // the parser turned it down
		err = finding.Refuse(strings.TrimSpace(err.Error()), "For help: "+a.program+strings.TrimPrefix(command.CommandPath(), root.Name())+" --help")
		for _, arg := range args {
			a.json = a.json || arg == "--json"
		}
	}
	status := exitStatus(err)
	if status == exitFailed || status == exitUsage {
		terminal.Error(stderr, a.retitle(err.Error()))
	}
	if a.json {
		a.printJSON(err, status)
	}
	if lost := output.failure(); lost != nil && !errors.Is(err, errors.Unwrap(lost)) {
		terminal.Error(stderr, lost.Error())
		return cmp.Or(status, exitFailed)
	}
	return status
}

// app is one run of the command line.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// program is what to type to run this one again.
	program string
	advised *regexp.Regexp

	began bool // the arguments have been accepted
	json  bool
	// progressJSON is for a program that drives this one.
	progressJSON bool
	// With milestones set, a run waits at each of train.Milestones for a line from that program, which comes on goOn.
	milestones *int64
	goOn       chan struct{}
	result     surefoot.Result
	// answer, if set, is what --json prints in place of a result.
	answer any
}

// keepOrder has help list the commands in the order of use. The switch is shared by every command in the process.
var keepOrder = sync.OnceFunc(func() { cobra.EnableCommandSorting = false })

func (a *app) command() *cobra.Command {
	keepOrder()
	root := &cobra.Command{
		Use:     "surefoot",
		Short:   "Train reinforcement-learning agents, fast, on the machine that you have",
		Version: version(),
		Example: `  surefoot train cartpole
  surefoot train gym:LunarLander-v3 --out runs/lander
  surefoot eval runs/lander`,
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: a.begin,
	}
	root.AddCommand(
		a.trainCommand(), a.sweepCommand(), a.resumeCommand(), a.evalCommand(), a.checkCommand(), a.replayCommand(), a.explainCommand(),
		a.boardCommand(), a.exportCommand(), a.playCommand(), a.recordCommand(), a.imitateCommand(),
		a.envsCommand(), a.doctorCommand(), a.versionCommand(), a.workerCommand(), settingsTopic(),
	)
	return root
}

func (a *app) begin(command *cobra.Command, _ []string) {
	a.began = true
	if a.progressJSON { // when the program that drives this one closes the pipe, or dies, a run saves and stops
		ctx, stop := context.WithCancel(command.Context())
		command.SetContext(ctx)
		a.goOn = make(chan struct{}, 1)
		go func() {
			a.heed()
			stop()
		}()
	} else if debug, _ := command.Flags().GetBool("debug"); !debug {
		command.SetContext(watchdog.WithObserver(command.Context(), func(waiting string) { terminal.Waiting(a.stderr, waiting) }))
	}
}

func exitStatus(err error) int {
	var fault *surefoot.Finding
	var refusal *surefoot.Refusal
	switch {
	case err == nil:
		return exitDone
	case results.StatusOf(err) == results.Interrupted:
		return exitInterrupted
	case errors.As(err, &fault):
		return exitFault
	case errors.As(err, &refusal):
		return exitUsage
	}
	return exitFailed
}

func (a *app) printJSON(err error, status int) {
	out := struct {
		surefoot.Result
		Error string `json:"error,omitempty"`
	}{Result: a.result}
	if status == exitFailed || status == exitUsage {
		out.Status, out.Error = results.Stopped, err.Error()
	}
	out.Complete()
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	if a.answer != nil {
		_ = encoder.Encode(a.answer)
		return
	}
	_ = encoder.Encode(out)
}

// prose is where words for a person go: standard output, unless that is kept for JSON.
func (a *app) prose() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}
