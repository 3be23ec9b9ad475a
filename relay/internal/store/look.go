package store

import "github.com/unsay/unsay/internal/telling"

// lookField, in a patient's state, changes with each write that the rest of the state does not show.
const lookField = "look"

// lookAgain has the worklist read the patient anew, on every node. Put it last in any
// change that can add, alter or clear their row, unless announceLedgers is there.
func (s *Store) lookAgain(c *change, p space) {
	c.do("HSET", p.state(), lookField, telling.NewRun())
	c.announce(s.channel, string(p))
}

// Key names a patient without saying who they are.
func (s *Store) Key(patient string) string { return string(s.space(patient)) }
