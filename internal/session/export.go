package session

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host/python"
	"github.com/surefoot-rl/surefoot/internal/lib/shell"
	"github.com/surefoot-rl/surefoot/internal/model"
	"github.com/surefoot-rl/surefoot/internal/model/export"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// ExportOptions are the export command's flags.
type ExportOptions struct {
	// Out is the file. With several groups, each gets one whose name ends in the group's.
	Out string
	// Format is chosen from Out's extension if it is empty.
	Format string
	// Group, if set, is the only one to export.
	Group string
	// Noise, if set, replaces each group's own. 0 gives the best actions.
	Noise *float32
	// Mask is for onnx, and Plugin for godot and unity.
	Mask, Plugin string
}

// Exported is one file that was written.
type Exported struct {
	Group string `json:"group"`
	Path  string `json:"path"`
	// Noise is how randomly the exported policy acts.
	Noise float32 `json:"noise"`
	// Format is the one that was asked for, or chosen.
	Format string `json:"-"`
	export.File
}

var formatOfExtension = map[string]string{
	".onnx": export.ONNX, ".weights": export.Weights, ".gd": export.GDScript,
	".h": export.C, ".hpp": export.C, ".c": export.C, ".cpp": export.C,
}

func (o *ExportOptions) check() error {
	var problems []string
	refuseIf := func(wrong bool, problem string) {
		if wrong {
			problems = append(problems, problem)
		}
	}
	o.Format = cmp.Or(o.Format, formatOfExtension[strings.ToLower(filepath.Ext(o.Out))])
	info, err := os.Stat(o.Out)
	isSpecial := err == nil && !info.Mode().IsRegular()
	endsInSlash := o.Out != "" && os.IsPathSeparator(o.Out[len(o.Out)-1])
	isRunFile := filepath.Ext(o.Out) == filepath.Ext(model.FileName) ||
		slices.Contains([]string{rundir.ConfigFile, rundir.MetricsFile}, filepath.Base(o.Out))
	refuseIf(o.Out == "", "--out must name the file to write")
	refuseIf(isSpecial || endsInSlash, "--out "+o.Out+" is not a plain file")
	refuseIf(isRunFile, "--out "+o.Out+" is named like one of a run's own files, which are never overwritten")
	refuseIf(!slices.Contains(export.Formats, o.Format), "--format must be one of "+strings.Join(export.Formats, ", "))
	refuseIf(o.Noise != nil && !(*o.Noise >= 0 && *o.Noise <= model.MaxNoise), "--noise must be from 0 to 100")
	refuseIf(o.Mask != "" && !slices.Contains(export.Masks, o.Mask),
		"--mask must be one of "+strings.Join(export.Masks, ", "))
	refuseIf(o.Mask != "" && o.Format != export.ONNX, "--mask is only for --format onnx")
	refuseIf(o.Plugin != "" && o.Format != export.Godot && o.Format != export.Unity,
		"--plugin is only for --format godot or unity")
	if len(problems) > 0 {
		return finding.Refuse("cannot export", problems...)
	}
	return nil
}

// Export implements surefoot.Export, which documents it.
func Export(run string, o ExportOptions) (files []Exported, err error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	policies, err := readGroups(run, o.Group)
	if err != nil {
		return nil, err
	}
	folder, _ := rundir.Policy(run)
	settings, _ := rundir.ReadSettings(folder) // a policy file may stand alone
	options := export.Options{Format: o.Format, Mask: o.Mask, Plugin: o.Plugin}
	options.Environment = settings.Word("environment", "")
	categories, _ := settings["python.categories"].(int64)
	paths, err := o.paths(run, policies)
	if err != nil {
		return nil, err
	}
	for i, p := range policies {
		p.RestoreClamps(int(categories))
		options.FileName = filepath.Base(paths[i])
		options.Noise = *cmp.Or(o.Noise, &p.Design.Noise)
		file, err := export.Write(p, options)
		if errors.Is(err, export.ErrNeedsMask) {
			return nil, finding.Refuse(err.Error(), o.maskAdvice(folder, options.Environment)...)
		}
		if err != nil {
			return nil, finding.Refuse(err.Error())
		}
		files = append(files, Exported{
			Group: p.Design.Name, Path: paths[i], Noise: options.Noise, Format: o.Format, File: file,
		})
	}
	return files, writeExports(files)
}

var unsafeInFileName = regexp.MustCompile(`[^\pL\pM\pN_-]+`)

// paths names each group's file. The names must differ even where case is ignored, and C files' prefixes must differ.
func (o *ExportOptions) paths(run string, policies []*model.Policy) (paths []string, err error) {
	if len(policies) == 1 {
		return []string{o.Out}, nil
	}
	extension := filepath.Ext(o.Out)
	pathOf := func(part string) string { return strings.TrimSuffix(o.Out, extension) + "-" + part + extension }
	clash := func(a, b string) bool {
		samePrefix := strings.EqualFold(export.Prefix(filepath.Base(a)), export.Prefix(filepath.Base(b)))
		return strings.EqualFold(a, b) || o.Format == export.C && samePrefix
	}
	for _, p := range policies {
		path := pathOf(unsafeInFileName.ReplaceAllString(p.Design.Name, "-"))
		if i := slices.IndexFunc(paths, func(other string) bool { return clash(other, path) }); i >= 0 {
			advice := []string{"Export each under a name of your own:"}
			for j, p := range policies {
				advice = append(advice, fmt.Sprintf("  surefoot export %s --format %s --group %s --out %s",
					shell.Quote(run), o.Format, shell.Quote(p.Design.Name), shell.Quote(pathOf(strconv.Itoa(j+1)))))
			}
			both := fmt.Sprintf("%q and %q", policies[i].Design.Name, p.Design.Name)
			return nil, finding.Refuse("the files of groups "+both+" would have names that clash", advice...)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (o *ExportOptions) maskAdvice(run, environment string) []string {
	advice := []string{"Leave out --mask, and give the model an action mask when the game runs it."}
	if o.Format == export.Godot {
		advice = []string{"Godot's plugin cannot pass an action mask. The formats gdscript, c and onnx take one."}
	}
	if !python.IsPython(environment) {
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
