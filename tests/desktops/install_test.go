//go:build unix

package desktops

import (
	"archive/zip"
	"debug/buildinfo"
	"debug/elf"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

const module = "github.com/surefoot-rl/surefoot"

// newClone commits the checkout as it stands to a new repository.
func newClone(t *testing.T) desktop {
	t.Helper()
	root, clone := in(t, testutil.Root()), in(t, newFolder(t))
	listed := root.do(testutil.Need(t, "git"), "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	for name := range strings.SplitSeq(strings.TrimSuffix(listed, "\x00"), "\x00") {
		if info, err := os.Lstat(root.path(name)); err == nil && info.Mode().IsRegular() {
			clone.bring(name, name)
		}
	}
	clone.do("git", "init", "--initial-branch=main")
	clone.do("git", "add", "--force", ".")
	clone.do("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false",
		"commit", "--no-verify", "--message=Surefoot")
	return clone
}

func (d desktop) url() string { return (&url.URL{Scheme: "file", Path: d.folder}).String() }

// release runs the release command of a clone, and gives the folder of what it has made.
func release(clone desktop, targets ...string) desktop {
	clone.t.Helper()
	dist := in(clone.t, newFolder(clone.t))
	clone.do(append([]string{testutil.Python(clone.t), "python/release.py", "--out", dist.folder}, targets...)...)
	return dist
}

// the gives the path of the one file that fits a pattern.
func (d desktop) the(pattern string) string {
	d.t.Helper()
	names, _ := fs.Glob(os.DirFS(d.folder), pattern)
	if len(names) != 1 {
		d.t.Fatalf("want one %s; got %q", pattern, names)
	}
	return d.path(names[0])
}

// unpack gives the folder in an archive.
func unpack(t *testing.T, archive string) desktop {
	t.Helper()
	d := in(t, newFolder(t))
	if packed, err := zip.OpenReader(archive); err == nil {
		check(t, os.CopyFS(d.folder, packed))
		check(t, packed.Close())
	} else {
		d.do("tar", "xzf", archive)
	}
	return in(t, d.the("surefoot-*"))
}

func TestEveryWayToInstall(t *testing.T) {
	testutil.Heavy(t)
	t.Parallel()
	clone := newClone(t)
	dist := release(clone, runtime.GOOS+"/"+runtime.GOARCH)
	wheel := dist.the("*.whl")
	version := "surefoot v" + strings.Split(filepath.Base(wheel), "-")[1] + ","

	t.Run("the archive", func(t *testing.T) {
		dist.do(testutil.Need(t, "shasum"), "--check", "--strict", "SHA256SUMS")
		unpacked := unpack(t, dist.the("*.tar.gz"))
		mentions(t, unpacked.read("THIRD-PARTY-NOTICES.txt"), "github.com/spf13/cobra", "The Go Authors", "uPlot")
		mentions(t, unpacked.read("sdk", "surefoot.h"), "surefoot_open")
		mentions(t, unpacked.read("sdk", "surefoot", "session.hpp"), "class Session")
		d := in(t, newFolder(t), "PATH=") // it needs nothing else
		d.surefoot = []string{unpacked.path("surefoot")}
		mentions(t, d.say("version"), version)
		mentions(t, d.say("doctor"), "Only Python worlds need Python, but there is no Python on the PATH")
		d.finishes(training("cartpole", "run"))
		d.balances("run")
	})

	for name, requirement := range map[string]string{
		"the wheel":    wheel,
		"pip from git": "git+" + clone.url() + "#subdirectory=python",
	} {
		t.Run(name, func(t *testing.T) {
			d := in(t, newFolder(t))
			if requirement != wheel { // pip builds the same wheel first
				testutil.Slow(t)
			}
			d.do(testutil.Python(t), "-m", "venv", "--without-pip", "venv")
			d.do(testutil.Python(t), "-m", "pip", "--python", "venv", "install", "--no-compile", requirement)
			d.variables = []string{"PATH=", "VIRTUAL_ENV=", "PYTHONPATH=", "SUREFOOT_BINARY="}
			d.surefoot = []string{d.path("venv/bin/surefoot")}
			mentions(t, d.say("version"), version)
			d.bring("tests/desktops/testdata/first_script.py", "first_script.py")
			mentions(t, d.do(d.path("venv/bin/python"), "first_script.py"), "it has learnt")
			// It must find its own Python.
			d.finishes(training("first_script.py:Lamps", "run", "steps=2000", "workers=1"))
			d.scores("run", 4.5)
		})
	}

	t.Run("a Go module", func(t *testing.T) {
		testutil.Slow(t)
		// Other modules come from those that this one has downloaded, into a cache that the test can throw away.
		root := in(t, testutil.Root())
		root.do("go", "mod", "download")
		cache := strings.TrimSpace(root.do("go", "env", "GOMODCACHE"))
		downloaded := in(t, filepath.Join(cache, "cache", "download"))
		d := in(t, newFolder(t),
			"GOPRIVATE=github.com/surefoot-rl", "GIT_ALLOW_PROTOCOL=file",
			"GIT_CONFIG_COUNT=1",
			"GIT_CONFIG_KEY_0=url."+clone.url()+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
			"GOPROXY="+downloaded.url(), "GOSUMDB=off", "GOMODCACHE="+t.TempDir(),
			"GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0") // as the release is built, so that the build cache serves
		d.do("go", "mod", "init", "example.com/game")
		d.bring("examples/corridor/main.go", "main.go")
		d.do("go", "get", module+"/cli@main")
		d.do("go", "build", "-o", "game", ".")
		d.surefoot = []string{d.path("game")}
		d.finishes([]string{"train", "corridor", "--out", "run", "threads=1"})
		d.scores("run", 0.8)

		embedded := []string{"go", "list", "-deps", "-f", "{{range .EmbedFiles}}{{println .}}{{end}}", module + "/cli"}
		if got, want := d.do(embedded...), in(t, clone.folder, "CGO_ENABLED=0").do(embedded...); got != want {
			t.Errorf("a module leaves some files out; it embeds:\n%s\nand a clone:\n%s", got, want)
		}
	})
}

func TestTheWholeRelease(t *testing.T) {
	testutil.Slow(t)
	t.Parallel()
	dist := release(newClone(t))
	for archive, want := range map[string]struct{ system, processor, wheel string }{
		"linux-amd64.tar.gz":        {"linux", "amd64", "manylinux*x86_64"},
		"linux-arm64.tar.gz":        {"linux", "arm64", "manylinux*aarch64"},
		"linux-amd64-static.tar.gz": {"linux", "amd64", "musllinux*x86_64"},
		"linux-arm64-static.tar.gz": {"linux", "arm64", "musllinux*aarch64"},
		"macos-amd64.tar.gz":        {"darwin", "amd64", "macosx*x86_64"},
		"macos-arm64.tar.gz":        {"darwin", "arm64", "macosx*arm64"},
		"windows-amd64.zip":         {"windows", "amd64", "win_amd64"},
		"windows-arm64.zip":         {"windows", "arm64", "win_arm64"},
	} {
		t.Run(archive, func(t *testing.T) {
			dist := in(t, dist.folder)
			name := "surefoot"
			if want.system == "windows" {
				name += ".exe"
			}
			unpacked := unpack(t, dist.the("surefoot-*-"+archive))
			info, err := buildinfo.ReadFile(unpacked.path(name))
			check(t, err)
			mentions(t, info.String(), "GOOS="+want.system+"\n", "GOARCH="+want.processor+"\n")

			wheel := in(t, newFolder(t))
			wheel.do(testutil.Python(t), "-m", "zipfile", "--extract", dist.the("*-py3-none-"+want.wheel+".whl"), ".")
			if in(t, wheel.the("*.data/scripts")).read(name) != unpacked.read(name) {
				t.Error("the wheel and the archive have different programs")
			}
			if strings.Contains(archive, "static") {
				program, err := elf.Open(unpacked.path(name))
				check(t, err)
				defer func() { _ = program.Close() }()
				if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
					t.Error("the program is not static")
				}
			}
		})
	}
	const one = "windows/amd64"
	for line := range strings.Lines(release(newClone(t), one).read("SHA256SUMS")) {
		if !strings.Contains(dist.read("SHA256SUMS"), line) {
			t.Errorf("a second build gives other bytes: %s", line)
		}
	}
}
