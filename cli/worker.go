package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/surefoot-rl/surefoot/internal/cluster"
	"github.com/surefoot-rl/surefoot/internal/finding"
)

// workerCommand is what Ray runs on a node. It ends when its standard input closes.
func (a *app) workerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "worker", Hidden: true, Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var post cluster.Post
			input := bufio.NewReader(a.stdin)
			if line, _ := input.ReadBytes('\n'); json.Unmarshal(line, &post) != nil {
				return finding.Refuse("a worker is started by Ray, and not by hand", "To train on a cluster: surefoot train ENV --set cluster=ray")
			}
			ctx, stop := context.WithCancel(command.Context())
			go func() {
				defer stop()
				_, _ = io.Copy(io.Discard, input)
			}()
			return cluster.Work(ctx, post, version())
		},
	}
}
