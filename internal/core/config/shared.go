package config

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A file that has only public settings must still work for the user who made it. So the complete settings are
// kept in a folder that only that user can read, and a comment in the file names that copy.

const (
	withheldMark = "# Left out, as private: "
	ownerMark    = "# Whoever made this has the rest, as: "
)

var (
	withheldComment = regexp.MustCompile(`(?m)^` + withheldMark + `(.*)$`)
	ownerComment    = regexp.MustCompile(`(?m)^` + ownerMark + `([0-9a-f]{32})$`)
)

// Share gives the text of the settings for a file that may be passed on, and is about to be stored at a location.
func (c *Config) Share(location string) (text string, p Public) {
	p = c.Public()
	public := p.Config.TOML()
	whole := c.TOML()
	if len(p.Withheld) > 0 {
		text = withheldMark + strings.Join(strings.Fields(strings.Join(p.Withheld, ", ")), " ") + "\n"
	}
	if !bytes.Equal(public, whole) {
		location, _ = filepath.Abs(location)
		// Some containers have no such folder. The owner must then give the private settings again, like anyone else.
		if name, err := keepPrivate(LocationLine(location) + string(whole)); err == nil {
			text += ownerMark + name + "\n"
		}
	}
	return text + string(public), p
}

// Shared is the settings in a file that may have been passed on.
type Shared struct {
	Settings Settings
	// Whole means that this user made the file, so that nothing is left out.
	Whole bool
	// Withheld names what is left out.
	Withheld []string
}

// ParseShared reads the text that Share gave, from a file that is now at a location.
func ParseShared(source, text, location string) (Shared, error) {
	var shared Shared
	if names := withheldComment.FindStringSubmatch(text); names != nil {
		shared.Withheld = strings.Split(names[1], ", ")
	}
	// The private copy replaces all of the file's settings, so an edited file cannot send the secrets to another
	// world. Secrets are also kept from a second copy of the project, which may be someone else's.
	if name := ownerComment.FindStringSubmatch(text); name != nil {
		if whole, err := readPrivate(name[1]); err == nil {
			settings, err := Parse(source, whole)
			copied := settings.Follow(locationIn(whole), location)
			if !copied || shared.Withheld == nil {
				return Shared{Settings: settings, Whole: true}, err
			}
		}
	}
	var err error
	shared.Settings, err = Parse(source, []byte(text))
	return shared, err
}

func privateFolder() (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "surefoot", "private"), err
}

func readPrivate(name string) ([]byte, error) {
	folder, err := privateFolder()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(folder, name+".toml"))
}

// keepPrivate stores settings in the private folder. Their name is a salted hash, so equal settings are stored once,
// and the name reveals nothing about them.
func keepPrivate(text string) (name string, err error) {
	folder, err := privateFolder()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	saltFile := filepath.Join(folder, "salt")
	salt, err := os.ReadFile(saltFile)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(salt) == 0 {
		salt = []byte(rand.Text())
		err = os.WriteFile(saltFile, salt, 0o600)
	}
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(append(salt, text...))
	name = fmt.Sprintf("%x", sum[:16])
	if kept, _ := readPrivate(name); string(kept) == text {
		return name, nil
	}
	return name, os.WriteFile(filepath.Join(folder, name+".toml"), []byte(text), 0o600)
}

// Complete takes what is left out, and every path, from the settings of the run that holds the file.
// It does nothing if the run is of another world.
func (s *Shared) Complete(run Settings) {
	if s.Whole || !sameFile(s.Settings.Word("environment", ""), run.Word("environment", "")) {
		return
	}
	for key, value := range run {
		_, has := s.Settings[key]
		isEnv := strings.HasPrefix(key, "env.") || strings.HasPrefix(key, parametersPrefix)
		wasWithheld := slices.Contains(privateKeys, key) || isEnv && !has || key == "python.wrappers"
		text := run.Word(key, "")
		isSameFile := !isEnv && text != "" && sameFile(s.Settings.Word(key, ""), text)
		if wasWithheld || isSameFile {
			s.Settings[key] = value
		}
	}
	s.Whole, s.Withheld = true, nil
}

// sameFile reports whether two references end in the same name, whatever their folders and a game's arguments.
func sameFile(a, b string) bool {
	name := func(text string) string {
		r, _ := parseReference(text)
		if r.before == "exec:" {
			r.after = ""
		}
		r.path = r.fileName()
		return r.String()
	}
	return name(a) == name(b)
}
