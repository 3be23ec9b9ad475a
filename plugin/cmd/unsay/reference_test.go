package main

import (
	"testing"

	"github.com/unsay/unsay/internal/manual"
)

func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	manual.Commands(t, newParser(&cli{}).Model)
}
