package unityyaml

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/lib/shell"
)

func (f *file) readEnvironment(n *node) {
	t := f.open(n)
	f.set(nil, "environment", "unity:"+f.text(t.get("env_path"), ""))
	var args []string
	argsNode := t.get("env_args")
	for _, arg := range f.elements(argsNode) {
		args = append(args, f.text(arg, ""))
	}
	f.setGiven(argsNode, "unity.args", args)
	f.copyCounts(t, "num_envs", "worlds", "num_areas", "unity.areas", "base_port", "unity.base_port")

	if seed := t.get("seed"); f.count(seed, -1) != -1 {
		f.readCount(seed, "seed", 0)
	} else if !f.isOverridden("seed") {
		f.note(seed, "A run's seed is never random. It is 1 unless you give --seed.")
	}
	timeout := t.get("timeout_wait")
	for _, key := range []string{"guard.step_timeout", "guard.start_timeout"} {
		f.setGiven(timeout, key, f.number(timeout, 60))
	}
	for _, key := range []string{"max_lifetime_restarts", "restarts_rate_limit_n", "restarts_rate_limit_period_s"} {
		f.noteCount(t.get(key), "Not used. A game that crashes is started again, until there are too many faults. "+
			"With guard.on_fault=stop, it never is.")
	}
	t.close()
}

// copyCounts takes pairs of a key and its setting, which have the same meaning.
func (f *file) copyCounts(t *table, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		n := t.get(pairs[i])
		f.setGiven(n, pairs[i+1], f.count(n, 1))
	}
}

func (f *file) readEngine(n *node) {
	t := f.open(n)
	for _, key := range []string{"width", "height", "quality_level", "target_frame_rate", "capture_frame_rate"} {
		f.copyCounts(t, key, "unity."+key)
	}
	scale, headless, monitor := t.get("time_scale"), t.get("no_graphics"), t.get("no_graphics_monitor")
	f.setGiven(scale, "unity.time_scale", f.number(scale, 1))
	f.setGiven(headless, "unity.headless", f.flag(headless, false))
	f.setGiven(monitor, "unity.watch_first", f.flag(monitor, false))
	t.close()
}

func (f *file) readCheckpoints(n *node) {
	t := f.open(n)
	id, folderNode := t.get("run_id"), t.get("results_dir")
	folder := f.text(folderNode, "results")
	if id != nil || folderNode != nil {
		f.out = filepath.Join(folder, f.text(id, "ppo"))
	}
	if source := t.get("initialize_from"); source != nil && !f.isOverridden("from") {
		f.startFrom(source, filepath.Join(folder, f.text(source, "")))
	}
	run := shell.Quote(cmp.Or(f.out, "RUN"))
	for _, key := range []string{"resume", "load_model"} {
		if resume := t.get(key); f.flag(resume, false) {
			f.refuse(resume, "a run holds its own settings, so it goes on without this file: surefoot resume %s", run)
		}
	}
	if inference := t.get("inference"); f.flag(inference, false) {
		f.refuse(inference, "another command plays without learning: surefoot eval %s", run)
	}
	if force := t.get("force"); f.flag(force, false) {
		f.note(force, "A run is never overwritten. Delete its folder, or give --out.")
	}
	f.flag(t.get("train_model"), false) // training is all that a file is read for
	t.close()
}

// startFrom refuses ML-Agents' own weights, which are of another network.
func (o *outcome) startFrom(n *node, path string) {
	_, err := os.Stat(filepath.Join(path, "run_logs", "training_status.json"))
	_, notRun := os.Stat(filepath.Join(path, "config.toml"))
	if strings.HasSuffix(path, ".pt") || err == nil && notRun != nil {
		o.refuse(n, "%.200s holds weights from mlagents-learn, and only a Surefoot run can be started from", path)
		return
	}
	o.set(n, "from", path)
}

func (f *file) readTorch(n *node) {
	t := f.open(n)
	device := t.get("device")
	if f.text(device, "") == "cpu" {
		f.set(device, "device", "cpu")
	} else if device != nil {
		f.approximate(device, "device", "auto", "A GPU is used through Vulkan, if it is faster than the CPU (device=auto).")
	}
	t.close()
}
