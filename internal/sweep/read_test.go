package sweep

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

func FuzzRead(f *testing.F) {
	plan, _ := os.ReadFile(filepath.Join("testdata", "v1", PlanFile))
	journal, _ := os.ReadFile(filepath.Join("testdata", "v1", JournalFile))
	for cut := 0; cut < len(journal); cut += 197 {
		f.Add(plan, journal[:cut])
		f.Add(plan, journal[cut:])
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, plan, journal []byte) {
		for name, text := range map[string][]byte{PlanFile: plan, JournalFile: journal} {
			if err := os.WriteFile(filepath.Join(folder, name), text, 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if r, err := Read(folder); err == nil {
			if err := r.writeCSV(io.Discard); err != nil {
				t.Error(err)
			}
		}
	})
}
