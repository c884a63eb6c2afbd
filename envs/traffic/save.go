package traffic

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

// Save implements env.Saver.
func (r *road) Save() ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(r.state)
	return out.Bytes(), err
}

// Load implements env.Saver.
func (r *road) Load(saved []byte) error {
	r.state = state{} // gob leaves alone what was saved as zero
	if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&r.state); err != nil {
		return fmt.Errorf("traffic: reading a saved road: %w", err)
	}
	return nil
}
