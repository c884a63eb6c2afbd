package cluster

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestTheDriverReadsAnyLetterUnderAWindowsCodePage(t *testing.T) {
	driver := exec.CommandContext(t.Context(), testutil.Python(t), "-c", bootstrap)
	driver.Env = append(os.Environ(), "PYTHONIOENCODING=cp1252")
	driver.Stdin = strings.NewReader("\"print(ascii(input()))\"\nZoë\n")
	if out, err := driver.CombinedOutput(); strings.TrimSpace(string(out)) != `'Zo\xeb'` {
		t.Errorf("it read %s (%v)", out, err)
	}
}
