package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestATournamentsPlayersAreExportedAndPlayedByTheirNames(t *testing.T) {
	t.Chdir(t.TempDir())
	folder := filepath.Join("runs", "bao")
	const tiny = " --set net.hidden=[8] --set worlds=4 --set ppo.batch=1000 --set ppo.epochs=1 --set threads=1"
	run(t, "train bao --steps 6000"+tiny, 0, "Elo rating is", "tournament "+folder)
	run(t, "eval "+folder+" --episodes 2", 0, "The opponent was a copy of the policy")
	run(t, "eval "+folder+" --episodes 2 --set opponent=greedy", 0, "The opponent was greedy")
	run(t, "eval "+folder+" --episodes 2 --set opponent="+folder+"@0", 0, "The opponent was ", "bao@0")
	table := runWith(t.Context(), t, "", "tournament "+folder+" greedy --earlier 2 --games 4", 0,
		"95% interval", "Played 24 games", "began with 4 steps at random", filepath.Join("runs", "bao-tournament"))
	earlier := regexp.MustCompile(`\S+@\d+`).FindString(table)
	run(t, "export "+earlier+" --out easy.onnx", 0, "easy.onnx")
	run(t, "export "+folder+" --out hard.onnx", 0, "hard.onnx")
	easy, _ := os.ReadFile("easy.onnx")
	if hard, _ := os.ReadFile("hard.onnx"); string(easy) == string(hard) {
		t.Errorf("%s is exported as the run's own policy", earlier)
	}
	runWith(t.Context(), t, "q\n", "play "+earlier, 0, "Your move")
	run(t, "export "+folder+"@5 --out none.onnx", 2, "no policy of step 5", "It has those of steps 0, ")
	run(t, "tournament greedy random --env bao --games 2 --json", 0, `"rating_interval"`, "bao-tournament-2")
	run(t, "export "+folder+"@1,000 --out none.onnx", 2, "STEPS has only digits")
	run(t, "resume "+earlier, 2, "one of a run's earlier policies", "--from")
	run(t, "resume "+filepath.Join("runs", "bao-tournament"), 2, "is a tournament, not a run")
	run(t, "train bao --out "+filepath.Join("runs", "bao-tournament"), 2, "already holds a tournament")
	run(t, "tournament "+filepath.Join("runs", "boa"), 2, "is not a run", "The nearest is")
	if err := os.Rename(folder, "greedy"); err != nil {
		t.Fatal(err)
	}
	run(t, "tournament ./greedy greedy --games 2 --json", 0, `"./greedy"`, `"greedy"`)
	run(t, "tournament", 2, "needs players")
}
