package store

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/unsay/unsay/relay/internal/store/backend"
)

//go:embed commit.lua
var commitSource string

var commitScript = &backend.Script{Name: "commit", Source: commitSource}

// What a guard returns when the change has been made already, and when what was
// read for it has moved on.
var (
	errDone  = errors.New("already done")
	errMoved = errors.New("changed since it was read")
)

// change is a guarded list of commands on the keys of one space. Redis refuses
// a script for lack of memory only before its first write, so none is left half made.
type change struct {
	keys     []string
	guards   []string
	failures []error // one for each guard
	commands []string
	news     string // what it announces, if anything
}

func (c *change) keyNumber(key string) string {
	if !slices.Contains(c.keys, key) {
		c.keys = append(c.keys, key)
	}
	return strconv.Itoa(slices.Index(c.keys, key) + 1)
}

// require makes the change fail with failure unless the field holds value.
func (c *change) require(key, field, value string, failure error) {
	c.guards = append(c.guards, c.keyNumber(key), field, "=", value)
	c.failures = append(c.failures, failure)
}

// forbid makes the change fail with failure if the field holds value.
func (c *change) forbid(key, field, value string, failure error) {
	c.guards = append(c.guards, c.keyNumber(key), field, "!", value)
	c.failures = append(c.failures, failure)
}

// requirePatient keeps a late write from leaving anything behind an erasure.
func (c *change) requirePatient(p space) { c.forbid(p.state(), patientField, "", ErrNotFound) }

func (c *change) do(command, key string, args ...string) {
	c.commands = append(append(c.commands, strconv.Itoa(len(args)), command, c.keyNumber(key)), args...)
}

// announce must come last, so that nothing is announced before it is stored.
func (c *change) announce(channel, message string) {
	c.commands, c.news = append(c.commands, "2", "PUBLISH", "0", channel, message), message
}

func (s *Store) commit(ctx context.Context, c *change) error {
	args := slices.Concat([]string{strconv.Itoa(len(c.failures))}, c.guards, c.commands)
	reply, err := s.backend.Write(ctx, commitScript, c.keys, args...)
	s.hear(c.news) // so that the writer's next read does not race pub/sub
	if err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	if failed, _ := reply.(int64); failed > 0 && !errors.Is(c.failures[failed-1], errDone) {
		return c.failures[failed-1]
	}
	return nil
}

// retry runs try until what it read has stayed still long enough to be written.
func retry(try func() error) error {
	for range attempts {
		if err := try(); !errors.Is(err, errMoved) {
			return err
		}
	}
	return errContended
}
