package flight

import (
	"bytes"
	"encoding/gob"
	"fmt"
)

// Save implements env.Saver.
func (s *sky) Save() ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(&s.state)
	return out.Bytes(), err
}

// Load implements env.Saver.
func (s *sky) Load(saved []byte) error {
	s.state = state{} // gob leaves alone what was saved as zero
	if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&s.state); err != nil {
		return fmt.Errorf("flight: reading a saved sky: %w", err)
	}
	if len(s.Aircraft) != s.agents {
		return fmt.Errorf("flight: the saved sky has %d aircraft, and env.agents is %d", len(s.Aircraft), s.agents)
	}
	return nil
}
