package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/sweep"
	"github.com/surefoot-rl/surefoot/internal/ui/board"
)

const (
	runsFolder = "runs"
	// The board takes the first free port from firstPort, so that a bookmark usually works.
	firstPort, portsTried = 7007, 100
)

func (a *app) boardCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "board [DIR]",
		Short: "Show runs in a browser: learning curves, faults, and the agent at play",
		Long: `Serve a dashboard for the runs and sweeps in a folder and its subfolders. Ctrl-C closes it.
The default folder is runs, or the current folder if there is no such folder.

Open the address that is printed. It has a secret token, which each browser needs only once.
Only this machine can reach the dashboard.`,
		Example: `  surefoot board
  surefoot board runs/batch --port 8080`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeRun,
	}
	port := command.Flags().Int("port", 0,
		fmt.Sprintf("listen on port `N`, or on any free port if N is 0 (default: the first free from %d)", firstPort))
	asJSON := command.Flags().Bool("json", false, "print the dashboard's address as one JSON object")
	command.RunE = func(_ *cobra.Command, args []string) error {
		a.json = *asJSON
		dir, err := boardFolder(args)
		if err != nil {
			return err
		}
		first, tries := firstPort, portsTried
		if command.Flags().Changed("port") {
			first, tries = *port, 1
		}
		if first < 0 || first > math.MaxUint16 {
			return finding.Refuse(fmt.Sprintf("--port %d: it must be from 0 to %d", first, math.MaxUint16))
		}
		listener, err := listenFrom(first, tries)
		if err != nil {
			return err
		}
		b := a.newBoard(dir, listener)
		address := b.URL()
		shownDir := shell.Printable(shell.Quote(dir))
		_, _ = fmt.Fprintf(a.textOutput(), "The board for %s is at %s\nCtrl-C closes it.\n", shownDir, address)
		if a.json { // the caller needs the address now, and not when the command ends
			a.json = false
			_ = json.NewEncoder(a.stdout).Encode(map[string]string{"url": address})
		}
		return b.Serve(command.Context())
	}
	return command
}

func boardFolder(args []string) (string, error) {
	if len(args) == 0 {
		if info, err := os.Stat(runsFolder); err == nil && info.IsDir() {
			return runsFolder, nil
		}
		return ".", nil
	}
	const advice = "Name a run, a sweep, or a folder that holds some."
	info, err := os.Stat(args[0])
	if err != nil {
		return "", finding.Refuse("there is no folder "+args[0], advice)
	}
	if !info.IsDir() {
		return "", finding.Refuse(args[0]+" is a file, and the board shows a folder", advice)
	}
	return args[0], nil
}

func listenFrom(first, tries int) (listener net.Listener, err error) {
	for port := first; port < first+tries; port++ {
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			return listener, nil
		}
	}
	return nil, finding.Refuse("the board cannot listen: "+err.Error(), "Choose another port: surefoot board --port N")
}

func (a *app) newBoard(dir string, listener net.Listener) *board.Board {
	secret, err := board.UserSecret()
	if err != nil {
		const warning = "Bookmarks will work only until this board closes, since its secret cannot be saved"
		_, _ = fmt.Fprintf(a.stderr, "%s: %s\n", warning, shell.Printable(err.Error()))
	}
	b := board.New(dir, listener, secret)
	b.Explain = surefoot.Explain
	return b
}

// withBoard calls train, and serves the board meanwhile if that is wanted. In a terminal the board stays open
// afterwards, because a short run may finish before the user has looked at it.
func (a *app) withBoard(ctx context.Context, wanted bool, out string, train func() error) error {
	if !wanted {
		return train()
	}
	listener, err := listenFrom(firstPort, portsTried)
	if err != nil {
		return err
	}
	dir, fragment := boardLocation(out)
	b := a.newBoard(dir, listener)
	address := b.URL() + fragment
	// The board outlives Ctrl-C, so that it shows the run's last state.
	boardCtx, closeBoard := context.WithCancel(context.WithoutCancel(ctx))
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := b.Serve(boardCtx); err != nil {
			_, _ = fmt.Fprintf(a.stderr, "The board has closed, but training continues: %v\n", err)
		}
	})
	defer serving.Wait()
	defer closeBoard()
	_, _ = fmt.Fprintf(a.stderr, "The board is at %s\n", address)
	err = train()
	if a.result.Run == "" || results.StatusOf(err) == results.Interrupted {
		return err
	}
	status := exitStatus(err)
	if !a.json && isTerminal(a.stdout) && (status == exitDone || status == exitFault) {
		_, _ = fmt.Fprintf(a.stdout, "\nThe board is still at %s\nCtrl-C closes it.\n", address)
		<-ctx.Done()
	} else {
		_, _ = fmt.Fprintf(a.stderr, "To see it again: %s board %s\n", a.program, shell.Printable(shell.Quote(dir)))
	}
	return err
}

// boardLocation gives the folder to serve for a run or a sweep, and the URL fragment that selects it.
// One that is under runs is shown together with its neighbours.
func boardLocation(out string) (dir, fragment string) {
	dir = cmp.Or(out, runsFolder)
	within, err := filepath.Rel(runsFolder, dir)
	if err != nil || !filepath.IsLocal(within) || strings.HasPrefix(within, ".") {
		return dir, ""
	}
	fragment = "#run="
	if sweep.Is(dir) {
		fragment = "#view=sweeps&sweep="
	}
	return runsFolder, fragment + url.QueryEscape(filepath.ToSlash(within))
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
