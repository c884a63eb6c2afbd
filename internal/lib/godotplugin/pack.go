package godotplugin

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
)

const (
	packMagic = 0x43504447 // GDPC
	// The flags of a pack, and of a file in it.
	encrypted, relativeBase = 1, 2
	// These bound what a damaged pack can make the reader allocate.
	maxPath, maxSource = 1 << 16, 256 << 20
)

var (
	errNoPack   = errors.New("it is neither a project nor a build with a pack that can be read")
	errCompiled = errors.New("its scripts are compiled or encrypted")
)

// findPack gives the file that holds a build's resources: one beside the program, one in a macOS
// bundle, or the program itself. For a project it gives "".
func findPack(build string) string {
	stem := strings.TrimSuffix(build, filepath.Ext(build))
	if isFile(filepath.Join(build, "project.godot")) {
		return ""
	}
	candidates := []string{build + ".pck", stem + ".pck", build, build + ".exe"}
	resources := filepath.Join(build, "Contents", "Resources")
	entries, _ := os.ReadDir(resources) // only a bundle has any
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".pck" {
			candidates = append(candidates, filepath.Join(resources, entry.Name()))
		}
	}
	for _, path := range candidates {
		if isFile(path) {
			return path
		}
	}
	return ""
}

// packHeader is how a pack begins in Godot 4. From format 3, the directory is at an offset of its own.
type packHeader struct {
	Magic, Format, Major, Minor, Patch, Flags uint32
	Base, Directory                           int64
	_                                         [56]byte
}

// packEntry follows each path in the directory.
type packEntry struct {
	Offset, Size int64
	_            [16]byte
	Flags        uint32
}

// readPack gives the scripts that a pack holds as text.
func readPack(path string) (scripts []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	directory, base, err := findDirectory(file)
	if err != nil {
		return nil, err
	}
	entries, err := listScripts(bufio.NewReader(from(file, directory)))
	if err != nil {
		return nil, err
	}
	budget := int64(maxSource)
	for _, e := range entries {
		budget -= e.Size
		if e.Size < 0 || budget < 0 {
			return nil, errNoPack
		}
		text := make([]byte, e.Size)
		if _, err := file.ReadAt(text, base+e.Offset); err != nil {
			return nil, errNoPack
		}
		scripts = append(scripts, string(text))
	}
	if scripts == nil {
		return nil, errCompiled
	}
	return scripts, nil
}

// findDirectory gives the offset of the pack's directory, and the base that its entries' offsets count from.
func findDirectory(file *os.File) (directory, base int64, _ error) {
	// A program that has its pack inside it ends with the pack's size.
	var start int64
	var ending struct {
		Size  int64
		Magic uint32
	}
	end, err := file.Seek(-int64(binary.Size(ending)), io.SeekEnd)
	if err == nil && read(file, &ending) && ending.Magic == packMagic {
		start = end - ending.Size
	}
	var h packHeader
	if start < 0 || !read(from(file, start), &h) || h.Magic != packMagic || h.Format < 2 || h.Format > 3 {
		return 0, 0, errNoPack
	}
	if h.Flags&encrypted != 0 {
		return 0, 0, errCompiled
	}
	if h.Format == 3 {
		return start + h.Directory, start + h.Base, nil
	}
	if h.Flags&relativeBase != 0 {
		h.Base += start
	}
	return start + int64(binary.Size(h)), h.Base, nil
}

func listScripts(directory io.Reader) (scripts []packEntry, _ error) {
	var files uint32
	if !read(directory, &files) {
		return nil, errNoPack
	}
	for range files {
		var length uint32
		if !read(directory, &length) || length > maxPath {
			return nil, errNoPack
		}
		var entry packEntry
		path := make([]byte, length)
		if !read(directory, path) || !read(directory, &entry) {
			return nil, errNoPack
		}
		if strings.HasSuffix(strings.TrimRight(string(path), "\x00"), ".gd") && entry.Flags&encrypted == 0 {
			scripts = append(scripts, entry)
		}
	}
	return scripts, nil
}

func from(file *os.File, offset int64) io.Reader {
	return io.NewSectionReader(file, max(offset, 0), math.MaxInt64)
}

func read(r io.Reader, into any) bool { return binary.Read(r, binary.LittleEndian, into) == nil }
