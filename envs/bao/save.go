package bao

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

type savedGame struct {
	Table   table
	Earlier [2][]position
}

// Save implements env.Saver.
func (g *game) Save() ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(savedGame{g.table, g.earlier})
	return out.Bytes(), err
}

// Load implements env.Saver.
func (g *game) Load(state []byte) error {
	var saved savedGame
	if err := gob.NewDecoder(bytes.NewReader(state)).Decode(&saved); err != nil {
		return fmt.Errorf("bao: reading a saved game: %w", err)
	}
	g.table, g.earlier = saved.Table, saved.Earlier
	return nil
}
