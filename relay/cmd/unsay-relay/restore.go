package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/backup"
	"github.com/unsay/unsay/shared/wire"
)

type restoreCmd struct {
	File    string `arg:"" help:"A file that backup wrote."`
	Replace bool   `help:"Discard what the store holds now."`
	JSON    bool   `help:"Print the result as JSON."`
	storeFlags
}

func (c *restoreCmd) Run(a *app) error {
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(0, 0); err != nil {
		return fmt.Errorf("%s cannot be read twice, once to check it and once to restore it: save it to a file first", c.File)
	}
	if _, err := os.Stat(c.keyPath()); err != nil {
		return fmt.Errorf("a backup does not hold its key, and there is no key file at %s: set --key-file to your copy of it", c.keyPath())
	}
	keys, err := c.keyring()
	if err != nil {
		return err
	}
	checked, err := backup.Check(file, keys)
	if err != nil {
		return fmt.Errorf("%s was not restored, and nothing was changed: %w", c.File, err)
	}
	b, err := c.connect(a.ctx, 0, a.log)
	if err != nil {
		return err
	}
	defer b.Close()
	restored := store.New(b, keys)
	if err := checked.Restore(a.ctx, b, backup.Options{Replace: c.Replace, Notice: c.notice(), Finish: restored.MarkRestored}); err != nil {
		return err
	}
	members, err := liveMembers(a.ctx, restored)
	if err != nil {
		return fmt.Errorf("the backup was restored, but its members could not be listed (%w): check them with unsayctl members", err)
	}
	if c.JSON {
		return json.NewEncoder(a.out).Encode(map[string]any{"takenAt": checked.TakenAt, "members": members})
	}
	fmt.Fprintf(a.out, "Restored the backup of %s into %s. These members have access:\n\n", checked.TakenAt.Format(time.RFC3339), c.storeName())
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tROLE\tLABEL\tPATIENTS")
	for _, m := range members {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", m.ID, m.Role, m.Label, strings.Join(m.Patients, ", "))
	}
	fmt.Fprint(table, "\nRevoke again anyone who was revoked since then, and erase again any patient who was erased.\n",
		"Invites that were used or cancelled since then work again, and discharges and readmissions since then are undone.\n",
		"Requests for a call that were made since the backup are lost, and those patients are still waiting for one.\n",
		"Deliveries show as unconfirmed until each device has reported again.\n",
		"Once devices have reconnected, unsayctl worklist shows the changes that they hold and this backup does not.\n")
	return table.Flush()
}

func liveMembers(ctx context.Context, s *store.Store) ([]wire.Member, error) {
	all := []wire.Member{}
	for page, more := "", true; more; more = page != "" {
		members, next, err := s.Members(ctx, store.Member{Role: wire.Admin}, page)
		if err != nil {
			return nil, err
		}
		described, err := s.Describe(ctx, slices.DeleteFunc(members, store.Member.Revoked)...)
		if err != nil {
			return nil, err
		}
		all, page = append(all, described...), next
	}
	return all, nil
}
