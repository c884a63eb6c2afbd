package raylab

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"syscall"
)

const insideVariable = "SUREFOOT_RAY_LAB"

// Programs are those that the lab needs.
var Programs = []string{"unshare", "ip", "strace"}

// Inside reports whether this process was started by Enter.
func Inside() bool { return os.Getenv(insideVariable) != "" }

// namespaceFlags gives the flags with which unshare makes a machine of its own.
func namespaceFlags() []string {
	flags := []string{"--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if os.Getuid() != 0 {
		flags = append(flags, "--map-root-user")
	}
	return flags
}

// Possible fails if this system does not allow a lab, as in many containers.
func Possible() error {
	probe := exec.Command("unshare", append(namespaceFlags(), "ip", "tuntap", "add", "mode", "tun")...)
	if out, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("namespaces with a TUN device: %w: %s", err, out)
	}
	return nil
}

// Enter runs this program again, in namespaces of its own, where all that it starts ends with it.
// If any system calls are named, as in "connect,sendto", it fails if one aims outside the lab.
func Enter(traced string, args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	trace, err := os.CreateTemp("", "surefoot-trace-")
	if err != nil {
		return err
	}
	defer func() {
		_ = trace.Close()
		_ = os.Remove(trace.Name())
	}()
	line := namespaceFlags()
	if traced != "" {
		line = append(line, "strace", "--follow-forks", "--seccomp-bpf", "--quiet=all", "--signal=none",
			"--string-limit=0", "--trace="+traced, "--output="+trace.Name())
	}
	cmd := exec.Command("unshare", slices.Concat(line, []string{self}, args)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // Pdeathsig is sent when this thread ends
	defer runtime.UnlockOSThread()
	err = cmd.Run()
	if traced == "" {
		return err
	}
	calls, readErr := os.ReadFile(trace.Name())
	return errors.Join(err, readErr, audit(calls))
}

var tracedAddress = regexp.MustCompile(`(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"`)

func audit(calls []byte) error {
	seen, strays := 0, 0
	var first []byte
	for call := range bytes.Lines(calls) {
		for _, match := range tracedAddress.FindAllSubmatch(call, -1) {
			address, _ := netip.ParseAddr(string(match[1]))
			address = address.Unmap()
			seen++
			if !address.IsLoopback() && !address.IsUnspecified() && !network.Contains(address) {
				strays++
				if first == nil {
					first = call
				}
			}
		}
	}
	if strays > 0 {
		return fmt.Errorf("%d calls aimed outside the lab; the first was %s", strays, first)
	}
	fmt.Printf("strace saw %d calls with an address, and none aimed outside the lab.\n", seen)
	return nil
}

// checkIsolated fails unless this process has a new network with no device up, and it or its tracer is process 1.
func checkIsolated() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	isUp := func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }
	if !Inside() || os.Getppid() > 1 || slices.ContainsFunc(interfaces, isUp) {
		return errors.New("the lab runs only within namespaces of its own")
	}
	return nil
}
