package python

import "time"

// keeperTime is zero: on Windows no supervisor runs, and no signal could end a stuck call gently.
const keeperTime = 0

// stackTime is longer than the interval at which status.py polls the status file for a request.
const stackTime = 400 * time.Millisecond

func askForStack(int) {}
