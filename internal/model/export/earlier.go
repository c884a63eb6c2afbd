package export

import (
	"bytes"
	"io"
	"regexp"
)

// The ends of an export, as every release has written them. A checkout may have changed a source file's line endings.
var (
	graphStart = regexp.MustCompile(`(?s)^\x08.\x12\x08surefoot`)
	cStart     = regexp.MustCompile(`^/\* The policy of group ".*", written by surefoot export\.`)
	cEnd       = regexp.MustCompile(`return "an unknown status";\s+}\s+#endif\s+#endif\s*$`)
	gdStart    = regexp.MustCompile(`^# A policy for Godot 4, written by surefoot export\.`)
	gdEnd      = regexp.MustCompile(`"""\s+# The end of the export\.\s*$`)
)

// IsExport reports whether a file is one that Write made, in any format. Source to which
// someone has added code at either end is not.
func IsExport(file io.Reader) (bool, error) {
	const enough = 1 << 16
	start, err := io.ReadAll(io.LimitReader(file, enough))
	if err != nil {
		return false, err
	}
	var end *regexp.Regexp
	switch {
	case cStart.Match(start):
		end = cEnd
	case gdStart.Match(start):
		end = gdEnd
	default:
		return bytes.HasPrefix(start, []byte(weightsMagic)) || graphStart.Match(start), nil
	}
	rest, err := io.ReadAll(file)
	return end.Match(append(start, rest...)), err
}
