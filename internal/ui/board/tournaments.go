package board

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/surefoot-rl/surefoot/internal/store/rundir"
)

// maxPlayers is more than a tournament may have. It bounds the page's table, which grows as their square.
const maxPlayers = 100

// newestTournaments lists their ids, the newest first.
func (s searchResult) newestTournaments() []string {
	return append([]string{}, slices.SortedFunc(maps.Keys(s.tournaments), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.tournaments[b].changed, s.tournaments[a].changed), cmp.Compare(a, b))
	})...)
}

func (b *Board) tournament(request *http.Request) (any, error) {
	id := request.FormValue("tournament")
	path := b.catalog.path(id)
	if _, known := b.catalog.known().tournaments[id]; !known || stampOf(path, rundir.TournamentFile) == (stamp{}) {
		return nil, refuse(http.StatusNotFound, "there is no tournament %q", id)
	}
	t, err := rundir.ReadTournament(path)
	if err == nil && (len(t.Players) < 2 || len(t.Players) > maxPlayers) {
		err = refuse(http.StatusUnprocessableEntity, "its table has %d players", len(t.Players))
	}
	return t, err
}
