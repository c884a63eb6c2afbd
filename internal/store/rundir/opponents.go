package rundir

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
	"strings"

	"github.com/surefoot-rl/surefoot/internal/model"
)

const opponentsDir = "opponents"

// OpponentFiles matches the policies that KeepOpponent has written.
const OpponentFiles = opponentsDir + "/*/" + model.FileName

// KeepOpponent copies the policy of another run into this one, since that run may train on or be
// removed. It gives the copy's folder, whose name tells one policy from another.
func (d *Dir) KeepOpponent(source string, policy []byte) (string, error) {
	mark := fmt.Sprintf("-%08x", crc32.ChecksumIEEE(policy))
	name := filepath.Join(opponentsDir, strings.TrimSuffix(filepath.Base(ShortName(source)), mark)+mark)
	if err := d.Keep(filepath.Join(name, model.FileName), Bytes(policy)); err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(d.Path(), name))
}
