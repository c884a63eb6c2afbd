package train

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/store/episodelog"
	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

func TestAnEpisodeThatCannotBeReplayedStillHasItsFrame(t *testing.T) {
	c := config.Defaults(config.DefaultAlgo)
	dir, err := rundir.Create(filepath.Join(t.TempDir(), "run"), &c)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = dir.Close() }()
	f := finding.New(finding.Warning, "image.blank", "it is black")
	(&Trainer{config: &c, dir: dir}).report(f, &episodelog.Log{Missing: "it is live", Frame: []byte("a picture")})
	file := filepath.Join(dir.Path(), f.Frame)
	frame, err := os.ReadFile(file)
	if string(frame) != "a picture" || f.Report != "" || !strings.Contains(f.Message, file) {
		t.Errorf("%v has the report %q, and its frame gives %v", f, f.Report, err)
	}
	if _, err := rundir.ReadReport(file); err == nil {
		t.Error("it can be replayed")
	}
}
