package godot

import (
	"context"
	"fmt"
	"net"

	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/host"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
)

// Listen waits for a game to connect, for as long as that takes. Calls to the host end when ctx does.
func Listen(ctx context.Context, c *config.Config, o launcher.Options) (host.Set, error) {
	if o.Worlds != 1 {
		return host.Set{}, finding.Refuse(fmt.Sprintf("worlds is %d, and the editor plays one game", o.Worlds),
			"For more at once, name a build or a project: godot:./game")
	}
	if len(c.Env) > 0 {
		return host.Set{}, finding.Refuse("env settings cannot reach a game that the editor starts",
			"Set Action Repeat and Speed Up on the Sync node.")
	}
	listener, err := launcher.ListenLocal(c.Godot.Port) // the plugin connects to no other address
	if err != nil {
		return host.Set{}, finding.Refuse(fmt.Sprintf("cannot listen for Godot on port %d: %v", c.Godot.Port, err),
			"If another run has the port, end that one. "+
				"Or --set godot.port=PORT, and add --port=PORT to the project's Main Run Args.")
	}
	t := newTranslator(c.Godot, o)
	greet := func(conn net.Conn) (launcher.Link, *launcher.Rejection) {
		l, rejection := handshake(conn)
		if rejection != nil {
			return nil, rejection
		}
		l.look(c)
		return &gameLink{link: l, translator: &t}, nil
	}
	return launcher.Editor{Engine: "Godot", Listener: listener, Handshake: greet}.Await(ctx, o)
}
