package python

import (
	"bufio"
	"encoding/json"
	"io"
)

// Debugger is a person's session with pdb, in one step of a world. The worker has no terminal,
// so what is typed and shown goes over its link.
type Debugger struct {
	Step int64 `json:"step"`
	// PostMortem means to stop where the step raises its exception, and not as it begins.
	PostMortem bool `json:"post_mortem"`

	In  *bufio.Reader `json:"-"`
	Out io.Writer     `json:"-"`
}

// relay serves pdb until the worker says that it has gone on.
func (d *Debugger) relay(l *link) error {
	for {
		var request struct {
			Show       string
			Read, Done bool
		}
		body, err := l.receive(jsonMessage, maxMessage)
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		if err != nil || request.Done {
			return err
		}
		_, _ = io.WriteString(d.Out, request.Show)
		if request.Read {
			line, _ := d.In.ReadString('\n') // at the end of the input, pdb quits
			if err := l.sendJSON(line); err != nil {
				return err
			}
		}
	}
}
