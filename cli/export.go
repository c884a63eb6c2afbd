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
	// Noise is how randomly the exported policy acts.
	Noise float32 `json:"noise"`
	export.File
}

type exportRequest struct {
	export.Options
	out, group string
	// noise is the value of --noise. If it is nil, each group keeps its own noise.
	noise *float32
}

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
	var r exportRequest
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.Format, "format", "",
		"the `FORMAT`: "+strings.Join(export.Formats, ", ")+" (default: chosen from the file's extension)")
	flags.StringVar(&r.out, "out", "", "the `FILE` to write")
	flags.StringVar(&r.group, "group", "", "export only the group of agents with this `NAME`")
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
			r.noise = noise
		}
		files, err := r.run(args[0])
		if err != nil {
			return err
		}
		for _, f := range files {
			f.describe(a.textOutput())
		}
		a.jsonOutput = map[string]any{"status": "finished", "format": r.Format, "files": files}
		return nil
	}
	return command
}

var formatOfExtension = map[string]string{
	".onnx": export.ONNX, ".weights": export.Weights, ".gd": export.GDScript,
	".h": export.C, ".hpp": export.C, ".c": export.C, ".cpp": export.C,
}

func (r *exportRequest) check() error {
	var problems []string
	refuseIf := func(wrong bool, problem string) {
		if wrong {
			problems = append(problems, problem)
		}
	}
	r.Format = cmp.Or(r.Format, formatOfExtension[strings.ToLower(filepath.Ext(r.out))])
	info, err := os.Stat(r.out)
	isSpecial := err == nil && !info.Mode().IsRegular()
	endsInSlash := r.out != "" && os.IsPathSeparator(r.out[len(r.out)-1])
	isRunFile := filepath.Ext(r.out) == filepath.Ext(model.FileName) ||
		slices.Contains([]string{rundir.ConfigFile, rundir.MetricsFile}, filepath.Base(r.out))
	refuseIf(r.out == "", "--out must name the file to write")
	refuseIf(isSpecial || endsInSlash, "--out "+r.out+" is not a plain file")
	refuseIf(isRunFile, "--out "+r.out+" is named like one of a run's own files, which are never overwritten")
	refuseIf(!slices.Contains(export.Formats, r.Format), "--format must be one of "+strings.Join(export.Formats, ", "))
	refuseIf(r.noise != nil && !(*r.noise >= 0 && *r.noise <= model.MaxNoise), "--noise must be from 0 to 100")
	refuseIf(r.Mask != "" && !slices.Contains(export.Masks, r.Mask),
		"--mask must be one of "+strings.Join(export.Masks, ", "))
	refuseIf(r.Mask != "" && r.Format != export.ONNX, "--mask is only for --format onnx")
	refuseIf(r.Plugin != "" && r.Format != export.Godot && r.Format != export.Unity,
		"--plugin is only for --format godot or unity")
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
		r.FileName = filepath.Base(paths[i])
		r.Noise = *cmp.Or(r.noise, &p.Design.Noise)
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

// paths names each group's file. The names must differ even where case is ignored, and C files' prefixes must differ.
func (r *exportRequest) paths(run string, policies []*model.Policy) (paths []string, err error) {
	if len(policies) == 1 {
		return []string{r.out}, nil
	}
	extension := filepath.Ext(r.out)
	pathOf := func(part string) string { return strings.TrimSuffix(r.out, extension) + "-" + part + extension }
	clash := func(a, b string) bool {
		samePrefix := strings.EqualFold(export.Prefix(filepath.Base(a)), export.Prefix(filepath.Base(b)))
		return strings.EqualFold(a, b) || r.Format == export.C && samePrefix
	}
	for _, p := range policies {
		path := pathOf(unsafeInFileName.ReplaceAllString(p.Design.Name, "-"))
		if i := slices.IndexFunc(paths, func(other string) bool { return clash(other, path) }); i >= 0 {
			advice := []string{"Export each under a name of your own:"}
			for j, p := range policies {
				advice = append(advice, fmt.Sprintf("  surefoot export %s --format %s --group %s --out %s",
					shell.Quote(run), r.Format, shell.Quote(p.Design.Name), shell.Quote(pathOf(strconv.Itoa(j+1)))))
			}
			both := fmt.Sprintf("%q and %q", policies[i].Design.Name, p.Design.Name)
			return nil, finding.Refuse("the files of groups "+both+" would have names that clash", advice...)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (r *exportRequest) maskAdvice(run string) []string {
	advice := []string{"Leave out --mask, and give the model an action mask when the game runs it."}
	if r.Format == export.Godot {
		advice = []string{"Godot's plugin cannot pass an action mask. The formats gdscript, c and onnx take one."}
	}
	if !python.IsPython(r.Environment) {
		return advice
	}
	settings := shell.Quote(filepath.Join(run, rundir.ConfigFile))
	return append(advice, "Or train a policy that needs none: surefoot train "+settings+" --set python.mask=none")
}

// readGroups reads the policies in a run's folder or a policy file. If group is not empty, it keeps only that one.
func readGroups(run, group string) ([]*model.Policy, error) {
	if err := rundir.CheckEarlier(run); err != nil {
		return nil, err
	}
	path := run
	if _, file, ok := model.Earlier(run); ok {
		path = file
	} else if info, err := os.Stat(run); err != nil || info.IsDir() {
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
