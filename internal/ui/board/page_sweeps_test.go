//go:build !race

package board_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot/cli"
	"github.com/surefoot-rl/surefoot/internal/sweep"
)

func ranksASweep(p page) {
	var stdout, stderr bytes.Buffer
	var printed sweep.Result
	args := strings.Fields("sweep cartpole --grid learning_rate=1e-9,1e-3 --seeds 2 --steps 4000 --stop-at 50% --json")
	cli.Run(p.Context(), append(args, "--out", filepath.Join(p.dir, "rates")), nil, &stdout, &stderr)
	if err := json.Unmarshal(stdout.Bytes(), &printed); err != nil || len(printed.Ranking) != 2 {
		p.Fatal(err, &stdout, &stderr)
	}
	p.write("torn/"+sweep.PlanFile, `{"sweep_version":1,"keys":[`)
	p.write("wandb/"+sweep.PlanFile, `{"method":"bayes"}`)
	p.write("rates/"+sweep.JournalFile, `{"trial":0,"outc`)

	p.open("view=sweeps")
	p.shows(".verdict", printed.Verdict)
	p.shows(".sweep-title", "4 of 4 trials ended")
	rate := func(rank int) string { return sweep.Text(printed.Ranking[rank].Settings["learning_rate"]) }
	p.shows(".ranking td.code", rate(0)+"|"+rate(1))
	p.until(fmt.Sprintf(`parseFloat(text("td.mean")) === Number((%v).toPrecision(4))`, *printed.MeanReturn))
	p.reads("option", "rates|torn")
	p.shows(".ranking .state", "done|pruned")
	p.until(`text("#runs .state") === "pruned|pruned|done|done"`)
	p.click(".ranking button")
	p.shows(".legend", "2 seeds")
	p.shows("#tally", "2 of 4 runs drawn")
	p.shows("#summary dt", "Training return|Evaluation return")

	p.open("view=sweeps&sweep=torn")
	p.shows("#view", "it is damaged")
}
