package session

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
	"github.com/surefoot-rl/surefoot/internal/store/recording"
)

func isUnityDemo(path string) bool {
	return strings.EqualFold(filepath.Ext(path), mlagents.DemoExtension)
}

// unityDemos lists the .demo files that a name means: itself, or those in its folder.
func unityDemos(name string) (paths []string) {
	entries, err := os.ReadDir(name)
	if err != nil && isUnityDemo(name) {
		return []string{name}
	}
	for _, entry := range entries {
		if isUnityDemo(entry.Name()) && !entry.IsDir() {
			paths = append(paths, filepath.Join(name, entry.Name()))
		}
	}
	return paths
}

// readUnityDemos merges files into one recording.
func readUnityDemos(ctx context.Context, paths []string) (all *recording.Recording, err error) {
	for _, path := range paths {
		var r *recording.Recording
		raw, err := os.ReadFile(path)
		if err == nil {
			r, err = recording.ParseUnity(ctx, raw)
		}
		if err == nil && all != nil {
			err = all.Merge(r)
		}
		if err != nil && len(paths) > 1 {
			err = fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
		if err != nil {
			return nil, err
		}
		if all == nil {
			all = r
		}
	}
	return all, nil
}
