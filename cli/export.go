package cli

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model/export"
)

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export RUN --format FORMAT --out FILE",
		Short: "Write a trained policy as C, ONNX or GDScript, to use in a game",
		Long: `Write a run's trained policy in a form that a game can run without Surefoot. It takes raw
observations, because normalisation is built in. The formats are:

  c         one C or C++ file, which needs no library and allocates no memory
  weights   new weights, which that C file can load while the game runs
  onnx      an ONNX model
  gdscript  one script for Godot 4, which needs no .NET and no extension
  godot     an ONNX model for the Godot RL Agents plugin, in Godot's .NET build
  unity     an ONNX model for an agent of Unity ML-Agents

If the run has several groups of agents, each gets its own file, such as FILE-GROUP.onnx.
An existing file is replaced only if it is empty or an earlier export.`,
		Example: `  surefoot export runs/cartpole --format onnx --out cartpole.onnx
  surefoot export runs/flight --format c --out pilot.h
  surefoot export runs/flight-2 --format weights --out pilot.weights`,
		Args: exactlyOne("a run's folder"), ValidArgsFunction: completeRun,
	}
	var r surefoot.ExportOptions
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.Format, "format", "",
		"the `FORMAT`: "+strings.Join(export.Formats, ", ")+" (default: chosen from the file's extension)")
	flags.StringVar(&r.Out, "out", "", "the `FILE` to write")
	flags.StringVar(&r.Group, "group", "", "export only the group of agents with this `NAME`")
	noise := flags.Float32("noise", 0,
		"how randomly to act, as in eval: `X`=0 is deterministic (default: the policy's own, usually 0)")
	flags.StringVar(&r.Mask, "mask", "",
		"for onnx, the `KIND` of action mask input: optional, required or none\n"+
			"(default: required if training used a mask, and otherwise optional)")
	flags.StringVar(&r.Plugin, "plugin", "",
		"for godot, the `PROJECT` or build that has your copy of the plugin, or that copy's date;\n"+
			"for unity, the version of your ML-Agents package (default: the game that was trained)")
	flags.BoolVar(&a.json, "json", false, jsonUsage)
	completeChoices(command, "format", export.Formats)
	completeChoices(command, "mask", export.Masks)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if flags.Changed("noise") {
			r.Noise = noise
		}
		files, err := surefoot.Export(args[0], r)
		if err != nil {
			return err
		}
		for _, f := range files {
			describeExport(a.textOutput(), f)
		}
		a.jsonOutput = map[string]any{"status": "finished", "format": files[0].Format, "files": files}
		return nil
	}
	return command
}

func describeExport(w io.Writer, f surefoot.Exported) {
	var text strings.Builder
	fmt.Fprintf(&text, "Wrote group %s to %s (%s).\n", f.Group, f.Path, humanize.Bytes(uint64(len(f.Data))))
	addPorts := func(direction string, ports []export.Port) {
		for _, p := range ports {
			var axes []string
			for _, axis := range p.Shape {
				axes = append(axes, strings.Replace(strconv.Itoa(axis), "-1", "batch", 1))
			}
			shape := strings.TrimSuffix("["+strings.Join(axes, ", ")+"]", "[]")
			fmt.Fprintf(&text, "  %s\t%s\t%s%s\t%s\n", direction, p.Name, p.Type, shape, p.Meaning)
		}
	}
	addPorts("in", f.Inputs)
	addPorts("out", f.Outputs)
	if f.Noise > 0 {
		fmt.Fprintf(&text, "It samples its actions, with a noise of %v. For its best actions, add --noise 0.\n", f.Noise)
	}
	if f.Interval > 0 {
		fmt.Fprintf(&text, "Call it every %.4g s of game time for each agent, as in training.\n", f.Interval)
	}
	if f.Usage != "" {
		text.WriteString(f.Usage + "\n")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, shell.Printable(text.String()))
	_ = table.Flush()
}
