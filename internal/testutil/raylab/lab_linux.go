package raylab

import (
	"bufio"
	"cmp"
	"crypto/rand"
	_ "embed"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

//go:embed start.py
var starter string

// The head's addresses.
const (
	headIP        = "10.77.0.1"
	Address       = headIP + ":6379"
	ClientAddress = "ray://" + headIP + ":10001"
)

var network = netip.MustParsePrefix("10.77.0.0/24")

// Lab is a cluster whose head shares this process's network.
type Lab struct {
	python, folder string
	nodes          []*Node // one that was collected as garbage would lose its standard input, and end
}

// Node is another machine: it has its own network, name and processes, and cannot see Lab.Private.
type Node struct {
	*Wire
	Name string
	cmd  *exec.Cmd
}

// Open starts a head that offers so many CPUs. It sets this process's variables, for all that it starts.
func Open(python string, cpus int) (_ *Lab, err error) {
	if err := checkIsolated(); err != nil {
		return nil, err
	}
	l := &Lab{python: python}
	if l.folder, err = os.MkdirTemp("", "lab"); err != nil { // short, since sockets go in it
		return nil, err
	}
	defer func() {
		if err != nil { // or the tracer would wait for ever for the parts of Ray that did start
			l.Close()
		}
	}()
	hosts := "127.0.0.1 localhost\n" + headIP + " head\n"
	for n := 2; n < 255; n++ {
		hosts += fmt.Sprintf("10.77.0.%d node-%[1]d\n", n)
	}
	for name, text := range map[string]string{"hosts": hosts, "resolv.conf": "nameserver 127.0.0.1\n"} {
		file := filepath.Join(l.folder, name)
		err = cmp.Or(err, os.WriteFile(file, []byte(text), 0o666))
		err = cmp.Or(err, syscall.Mount(file, "/etc/"+name, "", syscall.MS_BIND, ""))
	}
	for _, variable := range []string{
		"RAY_USAGE_STATS_ENABLED=0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0",
		"RAY_TMPDIR=" + l.folder, "TMPDIR=" + l.Private(),
		"RAY_AUTH_MODE=token", "RAY_AUTH_TOKEN=" + rand.Text(),
		"RAY_ADDRESS=", "http_proxy=", "https_proxy=", "HTTP_PROXY=", "HTTPS_PROXY=",
		"RAY_enable_worker_prestart=0", "RAY_prestart_worker_first_driver=0",
	} {
		name, value, _ := strings.Cut(variable, "=")
		err = cmp.Or(err, os.Setenv(name, value))
		if value == "" {
			_ = os.Unsetenv(name)
		}
	}
	err = cmp.Or(err,
		os.Mkdir(l.Private(), 0o777),
		syscall.Sethostname([]byte("head")),
		os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0),
		ip("link set dev lo up", "address add "+headIP+"/32 dev lo"),
	)
	if err != nil {
		return nil, err
	}
	head := exec.Command(python, l.arguments(headIP, cpus, "--head", "--port=6379", "--include-dashboard=false",
		"--disable-usage-stats", "--ray-client-server-port=10001")...)
	log, err := os.Create(filepath.Join(l.folder, "head.log")) // a pipe would be held open by what it starts
	if err != nil {
		return nil, err
	}
	head.Stdout, head.Stderr = log, log
	if err := cmp.Or(head.Run(), log.Close()); err != nil {
		output, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("starting the head: %w\n%s", err, output)
	}
	return l, nil
}

func (l *Lab) arguments(address string, cpus int, more ...string) []string {
	common := []string{"-c", starter, address, fmt.Sprint("--num-cpus=", cpus), "--object-store-memory=200000000"}
	return append(common, more...)
}

// Shared is a folder that every node can see.
func (l *Lab) Shared() string { return l.folder }

// Private is a folder that only the head can see. It is where temporary files go.
func (l *Lab) Private() string { return filepath.Join(l.folder, "private") }

// Close ends every process in the lab but this one, and removes its files.
func (l *Lab) Close() {
	entries, _ := os.ReadDir("/proc") // which lists only those of the lab's own namespace
	for _, entry := range entries {
		var pid int
		if _, err := fmt.Sscan(entry.Name(), &pid); err == nil && pid != 1 && pid != os.Getpid() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	time.Sleep(200 * time.Millisecond)
	_ = syscall.Unmount("/etc/hosts", syscall.MNT_DETACH)
	_ = syscall.Unmount("/etc/resolv.conf", syscall.MNT_DETACH)
	_ = os.RemoveAll(l.folder)
}

// nodeScript waits for its network device, and then starts Ray.
// Its arguments are a name, an address, a device, a folder to hide, and the command.
const nodeScript = `set -e
echo made; read _
echo "$1" >/proc/sys/kernel/hostname
ip link set dev lo up; ip address add "$2/24" dev "$3"; ip link set dev "$3" up
mount -t tmpfs tmpfs "$4"; cd /
mount -t tmpfs tmpfs "$RAY_TMPDIR/ray/session_latest/runtime_resources" # or nodes would delete each other's downloads
shift 4; "$@" >&2
echo joined; read _`

// AddNode starts a node that offers so many CPUs, with more variables if any are given.
func (l *Lab) AddNode(cpus int, variables ...string) (*Node, error) {
	number := len(l.nodes) + 2
	n := &Node{Name: fmt.Sprint("node-", number)}
	address := fmt.Sprint("10.77.0.", number)
	near, far := fmt.Sprint("near", number), fmt.Sprint("far", number)
	l.nodes = append(l.nodes, n)
	line := append(namespaceFlags(), "bash", "-c", nodeScript, "-", n.Name, address, far, l.Private(), l.python)
	n.cmd = exec.Command("unshare", append(line, l.arguments(address, cpus, "--address="+Address)...)...)
	log, err := os.Create(filepath.Join(l.folder, n.Name+".log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	n.cmd.Stderr = log
	n.cmd.Env = append(os.Environ(), variables...)
	in, _ := n.cmd.StdinPipe()
	out, _ := n.cmd.StdoutPipe()
	if err := n.cmd.Start(); err != nil {
		return nil, err
	}
	output := bufio.NewReader(out)
	if _, err = output.ReadString('\n'); err == nil {
		n.Wire, err = newWire(near, far)
	}
	if err == nil {
		err = ip(
			fmt.Sprint("link set dev ", far, " netns ", n.cmd.Process.Pid),
			"link set dev "+near+" up",
			"route add "+address+" dev "+near+" src "+headIP,
		)
	}
	if err == nil {
		_, _ = io.WriteString(in, "\n")
		_, err = output.ReadString('\n')
	}
	if err != nil {
		n.Kill()
		text, _ := os.ReadFile(log.Name())
		return nil, fmt.Errorf("starting %s: %w\n%s", n.Name, err, text)
	}
	return n, nil
}

// Kill ends the node as a power cut would: nobody is told.
func (n *Node) Kill() {
	if n.Wire != nil {
		n.Cut(true)
	}
	_ = n.cmd.Process.Kill()
	_ = n.cmd.Wait()
}

func ip(commands ...string) error {
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, out)
	}
	return nil
}
