package main

import (
	"testing"

	"github.com/unsay/unsay/internal/manual"
)

func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	program := newParser(&cli{}).Model
	manual.Commands(t, program)
	manual.Flags(t, program, "serve")
}
