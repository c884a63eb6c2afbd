package testutil

import (
	"os"
	"testing"
)

// suiteVariable chooses the tests to run: "quick", "ci" or "all". The default is "ci".
const suiteVariable = "SUREFOOT_TESTS"

// Quick reports whether only the quick suite is running. A test may then do less, such as train fewer seeds.
func Quick(t testing.TB) bool {
	t.Helper()
	suite := os.Getenv(suiteVariable)
	if suite != "" && suite != "quick" && suite != "ci" && suite != "all" {
		t.Fatalf("%s is %q; it must be quick, ci or all", suiteVariable, suite)
	}
	return suite == "quick"
}

// Heavy leaves a test out of the quick suite, because it takes seconds, or builds or installs something.
func Heavy(t testing.TB) {
	t.Helper()
	if Quick(t) {
		t.Skipf("this test runs with %s=ci", suiteVariable)
	}
}

// Slow leaves a test out of CI too, which has no time for it.
func Slow(t testing.TB) {
	t.Helper()
	if Quick(t) || os.Getenv(suiteVariable) != "all" {
		t.Skipf("this test runs with %s=all", suiteVariable)
	}
}
