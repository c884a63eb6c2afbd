// Package cli is Surefoot's command line. A Go program that registers its own environments can call it, and so
// gets every command for them:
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
	"slices"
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

// Main runs the command in os.Args, and exits. On Ctrl-C or SIGTERM, a run saves and then stops.
// A second signal, a second or more later, ends the process at once.
func Main() {
	stopSignals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		stopSignals = append(stopSignals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals...)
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
	if !isTerminal(stdout) { // a wrapped terminal would no longer be detected
		stdout = output
	}
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, program: programName()}
	root := a.command()
	a.advisedCommand = advisedCommandPattern(root)
	root.SetArgs(append([]string{}, args...)) // with nil, cobra would read os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(cluster.WithProgram(ctx, version()))
	if err != nil && !a.parsed {
		subcommand := strings.TrimPrefix(command.CommandPath(), root.Name())
		advice := append(mlagentsAdvice(command, args), "For help: "+a.program+subcommand+" --help")
		err = finding.Refuse(strings.TrimSpace(err.Error()), advice...)
		a.json = a.json || slices.Contains(args, "--json")
	}
	status := exitStatus(err)
	if status == exitFailed || status == exitUsage {
		terminal.Error(stderr, a.withProgramName(err.Error()))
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

// app is the state of one command.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// program is what the user types to run this program.
	program        string
	advisedCommand *regexp.Regexp

	parsed bool // the command line was accepted
	json   bool
	// progressJSON means that another program, such as the Python package, controls this one.
	progressJSON bool
	// If milestones is set, a run pauses after each multiple of that many steps. It continues when the controlling
	// program writes a line, which arrives on acks.
	milestones *int64
	acks       chan struct{}
	result     surefoot.Result
	// jsonOutput, if set, is what --json prints in place of result.
	jsonOutput any
}

// disableCommandSorting makes help list the commands in the order that they are added. Cobra's switch is a global
// variable, so it is set only once.
var disableCommandSorting = sync.OnceFunc(func() { cobra.EnableCommandSorting = false })

func (a *app) command() *cobra.Command {
	disableCommandSorting()
	root := &cobra.Command{
		Use: "surefoot",
		Long: `Surefoot trains reinforcement-learning agents on the machine that you already have.

These words appear in its help and its messages:
  world    one copy of the environment: the game or simulation in which agents act
  policy   the neural network that chooses an agent's actions
  run      one training job, and the folder that holds its policy
  step     one decision of one agent
  life     one agent's own episode
  return   the sum of the rewards in one life
  fault    a problem that cannot be trained on, such as a NaN, a crash or a hang`,
		Version: version(),
		Example: `  surefoot train cartpole
  surefoot train gym:LunarLander-v3 --out runs/lander
  surefoot eval runs/lander`,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: a.beforeCommand,
	}
	root.AddCommand(
		a.trainCommand(), a.sweepCommand(), a.resumeCommand(), a.evalCommand(), a.tournamentCommand(),
		a.checkCommand(), a.replayCommand(), a.explainCommand(),
		a.boardCommand(), a.exportCommand(), a.playCommand(), a.recordCommand(), a.imitateCommand(),
		a.envsCommand(), a.doctorCommand(), a.versionCommand(), a.workerCommand(), settingsTopic(),
	)
	return root
}

func (a *app) beforeCommand(command *cobra.Command, _ []string) {
	a.parsed = true
	if a.progressJSON {
		// A run saves and stops when the controlling program closes the pipe, or dies.
		ctx, stop := context.WithCancel(command.Context())
		command.SetContext(ctx)
		a.acks = make(chan struct{}, 1)
		go func() {
			a.readAcks()
			stop()
		}()
		return
	}
	if debug, _ := command.Flags().GetBool("debug"); !debug { // a long wait is normal in a debugger
		showWait := func(waiting string) { terminal.Waiting(a.stderr, waiting) }
		command.SetContext(watchdog.WithObserver(command.Context(), showWait))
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
		out.Status = results.Stopped
		out.Error = err.Error()
	}
	out.Complete()
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	if a.jsonOutput != nil {
		_ = encoder.Encode(a.jsonOutput)
		return
	}
	_ = encoder.Encode(out)
}

// textOutput is where text for a person goes: standard output, unless that is reserved for JSON.
func (a *app) textOutput() io.Writer {
	if a.json {
		return a.stderr
	}
	return a.stdout
}
