package testutil

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Main runs a package's tests with an empty configuration folder, so that the private settings and the board's
// secret that they save do not land in the user's own. Call it from TestMain.
func Main(m *testing.M) {
	folder, err := os.MkdirTemp("", "surefoot-config-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	variables, err := toolVariables()
	if err != nil {
		panic(err)
	}
	switch runtime.GOOS {
	case "windows":
		variables["AppData"] = folder
	case "darwin":
		variables["HOME"] = folder
	default:
		variables["XDG_CONFIG_HOME"] = folder
	}
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// toolVariables lets go and pip, which some tests run, still find the user's own settings and caches.
func toolVariables() (map[string]string, error) {
	out, err := exec.Command("go", "env", "-json", "GOENV", "GOCACHE", "GOPATH").Output()
	if err != nil {
		return nil, fmt.Errorf("go env: %w", err)
	}
	var variables map[string]string
	if err := json.Unmarshal(out, &variables); err != nil {
		return nil, err
	}
	config, _ := os.UserConfigDir() // without one, there are no settings to find
	for _, name := range []string{"pip.conf", "pip.ini"} {
		file := filepath.Join(config, "pip", name)
		if _, err := os.Stat(file); err == nil && os.Getenv("PIP_CONFIG_FILE") == "" {
			variables["PIP_CONFIG_FILE"] = file
		}
	}
	return variables, nil
}
