package cli_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surefoot-rl/surefoot/cli"
)

func TestTheBoardServesOnLoopbackUntilItIsInterrupted(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} { // where the board keeps its secret
		t.Setenv(name, t.TempDir())
	}
	run(t, "train cartpole --steps 1e3 --board --json --out runs/first", 0,
		"The board is at http://127.0.0.1:", "/#run=first", `"status":"finished"`)
	run(t, "resume runs/first --steps 2e3 --board", 0, "/#run=first", "Finished 2,000 steps")
	run(t, "board --port 70000", 2, "from 0 to 65535")
	run(t, "board nowhere", 2, "there is no folder nowhere")
	run(t, "board "+filepath.Join("runs", "first", "config.toml"), 2, "is a file")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- cli.Run(ctx, []string{"board", "--port", "0", "--json"}, nil, stdout, io.Discard)
		_ = stdout.Close()
	}()
	var at struct{ URL string }
	if err := json.NewDecoder(printed).Decode(&at); err != nil || !strings.HasPrefix(at.URL, "http://127.0.0.1:") {
		t.Fatal(err, at)
	}
	response, err := http.Get(at.URL + "api/runs")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), `"id":"first"`) {
		t.Errorf("got %s", body)
	}
	address, _ := url.Parse(at.URL)
	bare, err := http.Get("http://" + address.Host + "/api/runs")
	if err != nil || bare.Body.Close() != nil || bare.StatusCode != http.StatusUnauthorized {
		t.Errorf("without the token, it gave %v and %v", bare, err)
	}
	run(t, "board --port "+address.Port(), 2, "cannot listen", "--port N")

	interrupt()
	rest, _ := io.ReadAll(printed)
	if <-status != 0 || len(rest) > 0 {
		t.Errorf("it should end with status 0, and print no more: %q", rest)
	}
}
