package main

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestEveryGuaranteeHoldsUnderEveryFault(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("it needs Linux, and about 40 seconds")
	}
	var out strings.Builder
	err := run(goals{seed: 1, revisions: 300, faults: 20}, &out)
	if errors.Is(err, rig.ErrNoRedis) {
		rigtest.Missing(t, err)
	}
	t.Log(out.String())
	rigtest.Check(t, err)
}
