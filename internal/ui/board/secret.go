package board

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

const secretBytes = 32

// UserSecret gives the secret that all of this user's boards share, so that a browser knows them after a restart.
// If none can be kept, it gives a new one, and the reason.
func UserSecret() ([]byte, error) {
	fresh := make([]byte, secretBytes)
	_, _ = rand.Read(fresh) // it never fails
	folder, err := os.UserConfigDir()
	if err != nil {
		return fresh, err
	}
	path := filepath.Join(folder, "surefoot", "board-secret")
	kept, err := readSecret(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := keepSecret(path, fresh); err != nil {
			return fresh, err
		}
		kept, err = readSecret(path)
	}
	if err != nil {
		return fresh, err
	}
	return kept, nil
}

func readSecret(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Size() != secretBytes:
		return nil, fmt.Errorf("%s is damaged: delete it", path)
	case runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0: // there, the folder is the user's alone
		return nil, fmt.Errorf("%s is open to other users: delete it", path)
	}
	return os.ReadFile(path)
}

// keepSecret writes the file whole, unless a board that began at the same moment has done so.
func keepSecret(path string, secret []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".partial-") // which only its owner can read
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(secret)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
