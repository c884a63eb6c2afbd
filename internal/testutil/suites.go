package testutil

import (
	"os"
	"testing"
)

// suiteVariable chooses the tests to run: the quick suite if it is empty, or else "ci" or "all".
const suiteVariable = "SUREFOOT_TESTS"

// quick reports whether only the quick suite is running.
func quick(t testing.TB) bool {
	t.Helper()
	suite := os.Getenv(suiteVariable)
	if suite != "" && suite != "ci" && suite != "all" {
		t.Fatalf("%s is %q; it must be ci, all or empty", suiteVariable, suite)
	}
	return suite == ""
}

// Heavy leaves a test out of the quick suite, because it takes seconds, or builds or installs something.
func Heavy(t testing.TB) {
	t.Helper()
	if quick(t) {
		t.Skipf("this test runs with %s=ci", suiteVariable)
	}
}

// Slow leaves a test out of CI too, which has no time for it.
func Slow(t testing.TB) {
	t.Helper()
	if quick(t) || os.Getenv(suiteVariable) != "all" {
		t.Skipf("this test runs with %s=all", suiteVariable)
	}
}
