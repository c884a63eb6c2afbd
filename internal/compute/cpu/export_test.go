package cpu

import "github.com/surefoot-rl/surefoot/internal/compute"

// LatestRun says how an executable's latest run was shared: among how many threads, in how many branches,
// and whether by pieces.
func LatestRun(compiled compute.Executable) (threads, branches int, byPieces bool) {
	e := compiled.(*executable)
	return e.active, len(e.running), e.allRows != nil
}
