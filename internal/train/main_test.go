package train_test

import (
	"testing"

	"github.com/surefoot-rl/surefoot/internal/testutil"
)

func TestMain(m *testing.M) { testutil.Main(m) }
