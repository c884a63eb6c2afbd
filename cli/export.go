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
	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// exported is one file that export wrote.
type exported struct {
	Group string `json:"group"`
	Path  string `json:"path"`
	// Noise is what it acts with.
	Noise float32 `json:"noise"`
	export.File
}

type exportRequest struct {
	export.Options
	out, group string
	// noise is Options.Noise if the flag was given. Otherwise each group acts with its own.
	noise *float32
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export RUN --format FORMAT --out FILE",
		Short: "Write a run's policy for a game to ship",
		Long: `Write the policy that a run ships, with its normalisers, as one of:

  onnx      a graph from raw observations to actions
  godot     a graph in the layout of the Godot RL Agents plugin
  c         one C or C++ file, which allocates nothing and needs no library
  weights   new weights, which that file loads as it runs

With several groups, each gets a file, named as in FILE-GROUP.onnx.
Only an earlier export is ever replaced.`,
		Example: `  surefoot export runs/cartpole --format onnx --out cartpole.onnx
  surefoot export runs/flight --format c --out pilot.h
  surefoot export runs/flight-2 --format weights --out pilot.weights`,
		Args: one("a run's folder"), ValidArgsFunction: completeRun,
	}
	var r exportRequest
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.Format, "format", "", "the `FORMAT`: "+strings.Join(export.Formats, ", ")+" (default: by the file's extension)")
	flags.StringVar(&r.out, "out", "", "the `FILE` to write")
	flags.StringVar(&r.group, "group", "", "export only the group of this `NAME`")
	noise := flags.Float32("noise", 0,
		"act with a noise of `X`, as in eval; 0 takes the best actions (default: the policy's own)")
	flags.StringVar(&r.Mask, "mask", "",
		"for onnx, the mask input's `KIND`: optional, required or none (default: required if training had one)")
	flags.StringVar(&r.Plugin, "plugin", "",
		"for godot, the `PROJECT` or build whose copy of the plugin will read it, or that copy's date (default: the run's game)")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(export.Formats, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("mask", cobra.FixedCompletions(export.Masks, cobra.ShellCompDirectiveNoFileComp))
	command.RunE = func(_ *cobra.Command, args []string) error {
		if flags.Changed("noise") {
			r.noise = noise
		}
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
	note(r.noise != nil && !(*r.noise >= 0 && *r.noise <= model.MaxNoise), "--noise must be from 0 to 100")
	note(r.Mask != "" && !slices.Contains(export.Masks, r.Mask), "--mask must be one of "+strings.Join(export.Masks, ", "))
	note(r.Mask != "" && r.Format != export.ONNX, "--mask is only for --format onnx")
	note(r.Plugin != "" && r.Format != export.Godot, "--plugin is only for --format godot")
	if len(problems) > 0 {
		return finding.Refuse("cannot export", problems...)
	}
	return nil
}

// run makes every file, and checks where each will go, before it writes any.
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
	categories, _ := settings["python.categories"].(int64)
	paths, err := r.paths(run, policies)
	if err != nil {
		return nil, err
	}
	for i, p := range policies {
		p.RestoreClamps(int(categories))
		r.FileName, r.Noise = filepath.Base(paths[i]), *cmp.Or(r.noise, &p.Design.Noise)
		file, err := export.Write(p, r.Options)
		if errors.Is(err, export.ErrNeedsMask) {
			return nil, finding.Refuse(err.Error(), r.maskAdvice(folder)...)
		}
		if err != nil {
			return nil, finding.Refuse(err.Error())
		}
		files = append(files, exported{Group: p.Design.Name, Path: paths[i], Noise: r.Noise, File: file})
	}
	return files, writeExports(files)
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pM\pN_-]+`)

// paths names each group's file. They must differ on any file system, and so must the names within C files.
func (r *exportRequest) paths(run string, policies []*model.Policy) (paths []string, err error) {
	if len(policies) == 1 {
		return []string{r.out}, nil
	}
	extension := filepath.Ext(r.out)
	pathOf := func(part string) string { return strings.TrimSuffix(r.out, extension) + "-" + part + extension }
	alike := func(a, b string) bool {
		if r.Format == export.C && strings.EqualFold(export.Prefix(filepath.Base(a)), export.Prefix(filepath.Base(b))) {
			return true
		}
		return strings.EqualFold(a, b)
	}
	for _, p := range policies {
		path := pathOf(unsafeInFileName.ReplaceAllString(p.Design.Name, "-"))
		if i := slices.IndexFunc(paths, func(other string) bool { return alike(other, path) }); i >= 0 {
			advice := []string{"Export each under a name of your own:"}
			for j, p := range policies {
				advice = append(advice, fmt.Sprintf("  surefoot export %s --format %s --group %s --out %s",
					shell.Quote(run), r.Format, shell.Quote(p.Design.Name), shell.Quote(pathOf(strconv.Itoa(j+1)))))
			}
			both := fmt.Sprintf("%q and %q", policies[i].Design.Name, p.Design.Name)
			return nil, finding.Refuse("the files of groups "+both+" could not be told apart", advice...)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (r *exportRequest) maskAdvice(run string) []string {
	advice := []string{"Leave out --mask, and give the graph a mask as the game runs."}
	if r.Format == export.Godot {
		advice = []string{"Godot's plugin can give no mask. The formats c and onnx take one."}
	}
	if !python.IsPython(r.Environment) {
		return advice
	}
	settings := shell.Quote(filepath.Join(run, rundir.ConfigFile))
	return append(advice, "Or train a policy that needs none: surefoot train "+settings+" --set python.mask=none")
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
		groups = append(groups, p.Design.Name)
		if p.Design.Name == group {
			return []*model.Policy{p}, nil
		}
	}
	return nil, finding.Refuse(fmt.Sprintf("%s has no group %q; its groups are %q", run, group, groups))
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
	if f.Noise > 0 {
		fmt.Fprintf(&text, "It draws its actions, with a noise of %v. For the best ones, add --noise 0.\n", f.Noise)
	}
	if f.Usage != "" {
		text.WriteString(f.Usage + "\n")
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, shell.Printable(text.String()))
	_ = table.Flush()
}
