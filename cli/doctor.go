package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot/internal/ui/doctor"
	"github.com/surefoot-rl/surefoot/internal/ui/terminal"
)

func (a *app) doctorCommand() *cobra.Command {
	var python string
	command := &cobra.Command{
		Use: "doctor", Short: "Describe this machine's CPU, GPUs and Python, for a bug report", Args: cobra.NoArgs,
		Example: "  surefoot doctor\n  surefoot doctor --python .venv",
		RunE: func(command *cobra.Command, _ []string) error {
			report := doctor.Examine(command.Context(), version(), python)
			a.jsonOutput = report
			_, err := fmt.Fprint(terminal.Printable(a.textOutput()), report)
			return err
		},
	}
	command.Flags().StringVar(&python, "python", "", "describe the Python at `PATH` (default: the active one)")
	command.Flags().BoolVar(&a.json, "json", false, jsonUsage)
	return command
}
