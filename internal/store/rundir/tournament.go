package rundir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/surefoot-rl/surefoot/internal/core/finding"
	"github.com/surefoot-rl/surefoot/internal/core/results"
)

// TournamentFile marks a folder that holds the table of a tournament.
const TournamentFile = "tournament.json"

const tournamentVersion, maxTournament = 1, 16 << 20

// Tournament is the contents of TournamentFile.
type Tournament struct {
	Version int `json:"tournament_version"`
	// Status is finished only if every pair has played.
	Status      results.Status `json:"status"`
	Environment string         `json:"environment"`
	results.Tournament
}

// CreateTournament makes a tournament's folder. With no path, it finds a new one under runs, after a name.
func CreateTournament(path, name string) (*Dir, error) {
	if path == "" {
		path = claimUnderRuns(name + "-tournament")
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, finding.Refuse("cannot make the tournament's folder: "+err.Error(), "Choose another with --out.")
	}
	d, err := Open(path)
	if err != nil {
		return nil, err
	}
	if err := CheckFree(path); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// WriteTournament writes the table.
func (d *Dir) WriteTournament(t Tournament) error {
	t.Version = tournamentVersion
	return d.Replace(TournamentFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(t) })
}

// ReadTournament reads the table in a folder.
func ReadTournament(path string) (t Tournament, err error) {
	file, err := os.Open(filepath.Join(path, TournamentFile))
	if err != nil {
		return t, err
	}
	defer func() { _ = file.Close() }()
	err = json.NewDecoder(io.LimitReader(file, maxTournament)).Decode(&t)
	switch {
	case t.Version > tournamentVersion:
		return Tournament{}, fmt.Errorf("%s is of version %d, and this release reads %d",
			file.Name(), t.Version, tournamentVersion)
	case err != nil:
		return Tournament{}, fmt.Errorf("%s is damaged: %w", file.Name(), err)
	case t.Version < 1:
		return Tournament{}, fmt.Errorf("%s was not written by Surefoot", file.Name())
	}
	return t, nil
}
