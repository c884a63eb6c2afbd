package python

import "time"

// keeperTime is zero: there is no keeper, and no signal that could end a stuck call gently.
const keeperTime = 0

// stackTime is more than status.py waits between two looks at its file, which is how it is asked here.
const stackTime = 400 * time.Millisecond

func askForStack(int) {}
