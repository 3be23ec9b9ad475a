package store

import (
	"errors"
	"testing"

	"github.com/unsay/unsay/shared/record"
)

func TestWithdrawnTopicsHaveABoundOfTheirOwnThatStopsNoChange(t *testing.T) {
	plan := Plan{Heads: make([]Head, MaxTopicsEver)}
	for i := range plan.Heads {
		plan.Heads[i].Action = record.Withdraw
	}
	set, withdrawn := record.Claims{Action: record.Set}, record.Claims{Action: record.Withdraw, Version: 2}
	if _, err := plan.room(Step{Next: set}); !errors.Is(err, ErrTooManyTopics) {
		t.Errorf("a new topic got %v", err)
	}
	if _, err := plan.room(Step{withdrawn, set}); err != nil {
		t.Errorf("one that comes back got %v", err)
	}
}
