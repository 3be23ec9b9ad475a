package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/unsay/unsay/relay/internal/store/embedded"
	"github.com/unsay/unsay/relay/internal/store/rotate"
)

type rotateCmd struct {
	JSON bool `help:"Print the result as JSON."`
	storeFlags
}

func (c *rotateCmd) Run(a *app) error {
	keys, err := c.keyring()
	if err != nil {
		return err
	}
	b, err := c.connect(a.ctx, 0, nil)
	if err != nil {
		return err
	}
	defer b.Close()
	result, err := rotate.Run(a.ctx, b, keys, c.notice())
	if errors.Is(err, rotate.ErrKeyNotShared) {
		return fmt.Errorf("%w, so the store is as it was: copy %s, which now holds key %s, to every node, then run this again", err, c.keyPath(), result.Key)
	} else if err != nil {
		return err
	}
	if journal, ok := b.(*embedded.Store); ok {
		if err := journal.Compact(); err != nil {
			return fmt.Errorf("the store now uses key %s, but its journal still holds values under the old one: %w", result.Key, err)
		}
	}
	if c.JSON {
		err = json.NewEncoder(a.out).Encode(result)
	} else {
		_, err = fmt.Fprintf(a.out, "Resealed %d values with key %s. Invites made before now no longer work.\n"+
			"Replace your spare copy of %s: new backups need the new key.\n", result.Resealed, result.Key, c.keyPath())
	}
	if result.Damaged > 0 {
		return fmt.Errorf("%d stored values do not open and were left as they were: find them with unsayctl verify", result.Damaged)
	}
	return err
}
