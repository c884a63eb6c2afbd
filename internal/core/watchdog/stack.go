package watchdog

import (
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"strings"
)

var (
	arguments = regexp.MustCompile(`(?m)\([^()]*\)$`)
	offsets   = regexp.MustCompile(`(?m) \+0x[0-9a-f]+$`)
)

// Stack finds the goroutine that is in a method of a receiver, which is a pointer, and lists the
// calls that it has made since, innermost first.
func Stack(receiver any, method string) string {
	dump := make([]byte, 4<<20)
	goroutines := strings.Split(string(dump[:runtime.Stack(dump, true)]), "\n\n")
	call := fmt.Sprintf(".(*%s).%s(", reflect.TypeOf(receiver).Elem().Name(), method)
	for _, mark := range []string{fmt.Sprintf("%s%p", call, receiver), call} { // a dump may lack the arguments
		for _, goroutine := range goroutines {
			if inner, _, found := strings.Cut(goroutine, mark); found {
				_, calls, _ := strings.Cut(inner[:strings.LastIndex(inner, "\n")+1], "\n")
				calls = offsets.ReplaceAllString(arguments.ReplaceAllString(calls, ""), "")
				indent := strings.NewReplacer("\n\t", "\n      ", "\n", "\n  ")
				return "It is in:\n  " + indent.Replace(strings.TrimSpace(calls))
			}
		}
	}
	return ""
}
