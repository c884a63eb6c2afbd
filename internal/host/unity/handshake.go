package unity

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/surefoot-rl/surefoot/env"
	"github.com/surefoot-rl/surefoot/internal/core/config"
	"github.com/surefoot-rl/surefoot/internal/core/curriculum"
	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/seeds"
	"github.com/surefoot-rl/surefoot/internal/host/launcher"
	"github.com/surefoot-rl/surefoot/internal/lib/mlagents"
)

// helloTime is how long a caller has to say that it is a game.
const helloTime = 30 * time.Second

// leastMinorVersion is that of the protocol in which an action came to have a continuous part and a discrete one.
const leastMinorVersion = 3

// setup is what one start of a game is given.
type setup struct {
	config *config.Config
	seed   seeds.Seed
	// These are for a build.
	headless bool
	output   *playerLog
	debugger *debugger
}

// handshake greets a caller, and resets it. A game tells of its sensors and actions only with its first agents.
func (s setup) handshake(conn net.Conn) (launcher.Link, *launcher.Rejection) {
	l := &link{setup: s, channel: serve(conn), translator: newTranslator(s.config)}
	err := l.receiveMessage(time.After(helloTime))
	if errors.Is(err, io.EOF) { // gRPC may connect to both of localhost's addresses, and drop the slower
		return nil, &launcher.Rejection{Quiet: true}
	}
	if err == nil && l.message.CommunicationVersion == "" {
		err = errors.New("its first message has no version")
	}
	if err != nil {
		return nil, l.reject("a caller that does not speak ML-Agents' protocol", false, err)
	}
	if err := l.begin(); err != nil {
		return nil, l.reject("a Unity game", !isLost(err), err)
	}
	hasImage := func(g env.Group) bool {
		return slices.ContainsFunc(g.Observation, func(f env.Field) bool { return len(f.Shape) == 3 })
	}
	if s.headless && slices.ContainsFunc(l.Spec().Groups, hasImage) { // a camera may have said that it cannot draw
		s.output.Await(nil)
	}
	return l, nil
}

func (l *link) begin() error {
	var major, minor int
	version, packageVersion := l.message.CommunicationVersion, l.message.PackageVersion
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major != 1 || minor < leastMinorVersion {
		return finding.Refuse(
			fmt.Sprintf("its ML-Agents package, %.40q, speaks version %.40q of the protocol, and Surefoot speaks %s",
				packageVersion, version, mlagents.CommunicationVersion),
			"Use a package from 2.0 on, whose protocol's version begins with 1.")
	}
	l.decoder.Protocol = mlagents.ProtocolOf(packageVersion)
	settings := l.config.Unity
	if err := l.exchange(l.reply.Hello(seedOf(l.seed), settings.Areas)); err != nil {
		return err
	}
	engine := mlagents.Engine{
		Width: settings.Width, Height: settings.Height, QualityLevel: settings.QualityLevel, TimeScale: settings.TimeScale,
		TargetFrameRate: settings.TargetFrameRate, CaptureFrameRate: settings.CaptureFrameRate,
	}
	// The run's lesson is not known yet, but a game may read a parameter only as its scene loads.
	l.firstParameters, _ = l.config.Plan().Delegate(drawsItself).Draw(curriculum.Stage{}, l.seed)
	err := l.exchange(l.reply.Reset(appendParameters(engine.Append(nil), l.firstParameters, l.seed)))
	for err == nil && len(l.message.Agents) == 0 {
		err = l.exchange(l.reply.Step())
	}
	if err == nil {
		err = l.meetBehaviours()
	}
	l.spec, l.unplayed = l.describe(), true
	return err
}

// seedOf fits a seed in the game's int.
func seedOf(seed seeds.Seed) int32 { return int32(seed >> 33) }

func (l *link) reject(kind string, isGame bool, why error) *launcher.Rejection {
	switch {
	case errors.Is(why, os.ErrDeadlineExceeded):
		why = fmt.Errorf("it had sent no message after %v", helloTime)
	case isLost(why):
		why = errors.New("it disconnected before any agent had asked for a decision")
	}
	return &launcher.Rejection{
		Who: fmt.Sprintf("%s, at %s", kind, l.conn.RemoteAddr()), Kind: kind, Reason: why, IsGame: isGame,
		Answer: func() { l.close(why) },
	}
}
