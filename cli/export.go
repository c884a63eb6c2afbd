package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/rogpeppe/go-internal/robustio"
	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot/internal/export"
	"github.com/surefoot-rl/surefoot/internal/finding"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/rundir"
	"github.com/surefoot-rl/surefoot/internal/shell"
)

// exported is one file that export wrote.
type exported struct {
	Group string `json:"group"`
	Path  string `json:"path"`
	export.File
}

type exportRequest struct {
	export.Options
	out, group string
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export RUN --format FORMAT --out FILE",
		Short: "Write a run's policy for a game to ship",
		Long: `Write a run's newest policy, with its normalisers, as one of:

  onnx      a graph from raw observations to actions
  godot     a graph in the layout of the Godot RL Agents plugin
  c         one C or C++ file, which allocates nothing and needs no library
  weights   new weights, which that file loads as it runs

With several groups, each gets a file, named as in FILE-GROUP.onnx.`,
		Example: `  surefoot export runs/cartpole --format onnx --out cartpole.onnx
  surefoot export runs/flight --format c --out pilot.h
  surefoot export runs/flight-2 --format weights --out pilot.weights`,
		Args: one("a run's folder"), ValidArgsFunction: completeRun,
	}
	var r exportRequest
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.Format, "format", "", "the `FORMAT`: "+strings.Join(export.Formats, ", ")+" (default: by the file's extension)")
	flags.StringVar(&r.out, "out", "", "the `FILE` to write, or replace")
	flags.StringVar(&r.group, "group", "", "export only the group of this `NAME`")
	flags.Float32Var(&r.Noise, "noise", 0, "for onnx and godot, scale the policy's noise by `X`, as eval does")
	flags.StringVar(&r.Mask, "mask", "", "for onnx, the mask input's `KIND`: optional (the default), required or none")
	flags.StringVar(&r.Plugin, "plugin", "", "for godot, the `PROJECT` whose copy of the plugin will read it, or that copy's date (default: the run's game)")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(export.Formats, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("mask", cobra.FixedCompletions(export.Masks, cobra.ShellCompDirectiveNoFileComp))
	command.RunE = func(_ *cobra.Command, args []string) error {
		files, err := r.run(args[0])
		if err != nil {
			return err
		}
		for _, f := range files {
			f.describe(a.prose())
		}
		a.answer = map[string]any{"status": "finished", "format": r.Format, "files": files}
		return nil
	}
	return command
}

var formatOfExtension = map[string]string{".onnx": export.ONNX, ".h": export.C, ".hpp": export.C, ".c": export.C, ".cpp": export.C, ".weights": export.Weights}

func (r *exportRequest) check() error {
	var problems []string
	note := func(wrong bool, problem string) {
		if wrong {
			problems = append(problems, problem)
		}
	}
	r.Format = cmp.Or(r.Format, formatOfExtension[strings.ToLower(filepath.Ext(r.out))])
	info, err := os.Stat(r.out)
	note(r.out == "", "--out must name the file to write")
	note(r.out != "" && (os.IsPathSeparator(r.out[len(r.out)-1]) || (err == nil && !info.Mode().IsRegular())), "--out "+r.out+" is not a plain file")
	note(filepath.Ext(r.out) == filepath.Ext(model.FileName) || slices.Contains([]string{rundir.ConfigFile, rundir.MetricsFile}, filepath.Base(r.out)),
		"--out "+r.out+" is named like a file of a run, and those are never overwritten")
	note(!slices.Contains(export.Formats, r.Format), "--format must be one of "+strings.Join(export.Formats, ", "))
	note(!(r.Noise >= 0 && r.Noise <= 100), "--noise must be from 0 to 100")
	note(r.Noise != 0 && (r.Format == export.C || r.Format == export.Weights), "--noise is for graphs; in C, set the actor's noise as the game runs")
	note(r.Mask != "" && !slices.Contains(export.Masks, r.Mask), "--mask must be one of "+strings.Join(export.Masks, ", "))
	note(r.Mask != "" && r.Format != export.ONNX, "--mask is only for --format onnx")
	if len(problems) > 0 {
		return finding.Refuse("cannot export", problems...)
	}
	return nil
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// run makes every file before it writes any.
func (r *exportRequest) run(run string) (files []exported, err error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	policies, err := readGroups(run, r.group)
	if err != nil {
		return nil, err
	}
	folder, _ := rundir.Policy(run)
	settings, _ := rundir.ReadSettings(folder) // a policy file may stand alone
	r.Environment = settings.Word("environment", "")
	for _, p := range policies {
		f := exported{Group: p.Design.Name, Path: r.out}
		if extension := filepath.Ext(r.out); len(policies) > 1 {
			f.Path = strings.TrimSuffix(r.out, extension) + "-" + unsafeInFileName.ReplaceAllString(f.Group, "-") + extension
		}
		if i := slices.IndexFunc(files, func(other exported) bool { return strings.EqualFold(other.Path, f.Path) }); i >= 0 {
			return nil, finding.Refuse(fmt.Sprintf("groups %q and %q would both be written to %s", files[i].Group, f.Group, f.Path), "Export each with --group.")
		}
		r.FileName = filepath.Base(f.Path)
		if f.File, err = export.Write(p, r.Options); err != nil {
			return nil, finding.Refuse(err.Error())
		}
		files = append(files, f)
	}
	for _, f := range files {
		if err := replaceFile(f.Path, f.Data); err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", f.Path, err)
		}
	}
	return files, nil
}

// readGroups reads a run's folder or a policy file, and keeps the named group, or with no name all.
func readGroups(run, group string) ([]*model.Policy, error) {
	path := run
	if info, err := os.Stat(run); err != nil || info.IsDir() {
		path = filepath.Join(run, model.FileName)
	}
	policies, err := model.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(policies) == 0) {
		_, err = rundir.ReadSettings(run)
		return nil, cmp.Or(err, finding.Refuse(run+" has no policy yet", "Train it: surefoot resume "+shell.Quote(run)))
	}
	if err != nil || group == "" {
		return policies, err
	}
	var groups []string
	for _, p := range policies {
		if groups = append(groups, p.Design.Name); p.Design.Name == group {
			return []*model.Policy{p}, nil
		}
	}
	return nil, finding.Refuse(fmt.Sprintf("%s has no group %q; its groups are %q", run, group, groups))
}

// replaceFile writes a file whole or not at all, since a running game may be watching for it.
func replaceFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	partial := fmt.Sprintf("%s.%d.partial", path, os.Getpid())
	defer func() { _ = os.Remove(partial) }()
	if err := os.WriteFile(partial, data, 0o666); err != nil {
		return err
	}
	return robustio.Rename(partial, path) // on Windows it must wait for a reader
}

func (f exported) describe(w io.Writer) {
	var text strings.Builder
	fmt.Fprintf(&text, "Wrote group %s to %s (%s).\n", f.Group, f.Path, humanize.Bytes(uint64(len(f.Data))))
	for i, ports := range [][]export.Port{f.Inputs, f.Outputs} {
		for _, p := range ports {
			var axes []string
			for _, axis := range p.Shape {
				axes = append(axes, strings.Replace(strconv.Itoa(axis), "-1", "batch", 1))
			}
			shape := strings.TrimSuffix("["+strings.Join(axes, ", ")+"]", "[]")
			fmt.Fprintf(&text, "  %s\t%s\t%s%s\t%s\n", []string{"in", "out"}[i], p.Name, p.Type, shape, p.Meaning)
		}
	}
	if f.Usage != "" {
		text.WriteString(f.Usage + "\n")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, shell.Printable(text.String()))
	_ = table.Flush()
}
