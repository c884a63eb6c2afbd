package config

// Follow is for settings that are stored in a file of another kind, which has moved between two paths.
// It changes their paths as Load would.
func (s Settings) Follow(from, to string) { s.follow(from, to) }
