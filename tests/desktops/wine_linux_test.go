package desktops

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

// windows is a new Wine installation, with the Windows build in a folder. The display may be empty.
func windows(t *testing.T, display string) desktop {
	t.Helper()
	if runtime.GOARCH != "amd64" {
		t.Skip("Wine runs the amd64 build")
	}
	wine, server := testutil.Need(t, "wine"), testutil.Need(t, "wineserver")
	d := built(t, target("windows", "amd64"), wine)
	prefix := filepath.Join(filepath.Dir(d.folder), "wine")
	check(t, os.Mkdir(prefix, 0o777))
	d.variables = []string{
		"WINEPREFIX=" + prefix, "WINEDEBUG=-all", "LC_ALL=C.UTF-8", "DISPLAY=" + display, "WAYLAND_DISPLAY=",
		// No downloads, menus or crash dialogs. NumPy needs more of the C library than Wine has, so it gets Python's.
		"WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d;ucrtbase=n,b",
	}
	// These get no pipes, which the processes that they leave running would hold open.
	service := func(line ...string) error {
		c := exec.Command(line[0], line[1:]...)
		c.Env = append(os.Environ(), d.variables...)
		return c.Run()
	}
	t.Cleanup(func() { // this ends the server of this prefix alone
		_ = service(server, "--kill")
		_ = service(server, "--wait")
	})
	check(t, service(server, "--persistent=600"))
	check(t, service(wine, "winecfg", "-v", "win10"))
	temp := "Z:" + strings.ReplaceAll(d.folder, "/", `\`)
	check(t, service(wine, "reg", "add", `HKCU\Environment`, "/f", "/v", "TMP", "/d", temp))
	if library := filepath.Join(prefix, "drive_c/windows/system32/bcryptprimitives.dll"); !in(t, library).has() {
		d.compile("gcc", "tests/desktops/testdata/random.c", library, "-shared")
	}
	return d
}

func (d desktop) compile(compiler, source, program string, flags ...string) {
	d.t.Helper()
	root := in(d.t, testutil.Root())
	line := []string{
		testutil.Need(d.t, "x86_64-w64-mingw32-"+compiler), "-static", "-I.", "-I" + root.path("sdk"),
		root.path(source), "-o", program,
	}
	d.do(append(line, flags...)...)
}

// atConsole starts surefoot with a console to type at.
func (d desktop) atConsole(args ...string) (c *command, keyboard *os.File) {
	d.t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	check(d.t, err)
	d.t.Cleanup(func() { _ = keyboard.Close() })
	check(d.t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	check(d.t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(d.t, err)
	defer func() { _ = terminal.Close() }()
	c = d.prepare(args...)
	c.Stdin = terminal
	c.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	check(d.t, c.Start())
	return c, keyboard
}

// running counts the processes of this Wine that have a name.
func (d desktop) running(name string) (count int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		command, _ := os.ReadFile(process + "/comm")
		if strings.TrimSuffix(strings.TrimSpace(string(command)), ".exe") != name {
			continue
		}
		variables, _ := os.ReadFile(process + "/environ")
		if strings.Contains(string(variables), d.variables[0]+"\x00") {
			count++
		}
	}
	return count
}
