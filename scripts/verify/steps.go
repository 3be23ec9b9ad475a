package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

// step runs do, unless the assertion has already failed or the run was interrupted.
func (t *trial) step(do func() error) {
	if t.err == nil {
		t.err = t.ctx.Err()
	}
	if t.err == nil {
		t.err = do()
	}
}

func (t *trial) want(ok bool, format string, args ...any) {
	if !ok {
		t.step(func() error { return fmt.Errorf(format, args...) })
	}
}

func (t *trial) until(what string, done func() (bool, error)) {
	t.step(func() (err error) {
		waited := rig.Until(what, func() (ok bool) {
			ok, err = done()
			return ok || err != nil || t.ctx.Err() != nil
		})
		return errors.Join(waited, err)
	})
}

func (t *trial) uri(topic string) string { return "care://" + t.patient + "/" + topic }

func (t *trial) publish(topic, text string, options ...rig.Option) {
	t.step(func() (err error) { t.latest, err = t.author.Publish(t.patient, topic, text, options...); return err })
}

// refused requires that a request gets this problem, and returns it.
func (t *trial) refused(code wire.Code, request func() error) (problem wire.Problem) {
	t.step(func() error {
		err := request()
		if p, ok := errors.AsType[*wire.Problem](err); ok && p.Code == code {
			problem = *p
			return nil
		}
		return errors.Join(fmt.Errorf("the relay did not answer %q", code), err)
	})
	return problem
}

func errorOf[T any](_ T, err error) error { return err }

// call keeps the first result that checked with the relay or corrects something.
// A slow network can miss the plugin's one second, and it then says so.
func (t *trial) call(host *rig.Host, tool string, args map[string]any) {
	t.reply = rig.Reply{}
	t.until("a confirmed answer from "+tool, func() (done bool, err error) {
		if t.reply.PlaybackID != "" {
			if _, err := host.Report(t.reply.PlaybackID, "not_started"); err != nil {
				return false, err
			}
		}
		t.reply, err = host.Call(tool, args)
		return t.reply.Confirmed || len(t.reply.Corrections) > 0, err
	})
}

func (t *trial) ask(topic string) { t.askOn(t.host, topic) }

func (t *trial) askOn(host *rig.Host, topic string) {
	t.call(host, "get_instruction", map[string]any{"topic": topic})
}

func (t *trial) poll() { t.call(t.host, "whats_changed", nil) }

func (t *trial) read(host *rig.Host, uri string) {
	t.step(func() (err error) { t.reply, err = host.Read(uri); return err })
}

func (t *trial) report(outcome string) {
	t.step(func() error { return errorOf(t.reporter.Report(t.reply.PlaybackID, outcome)) })
}

// tell publishes words, and has the listener ask for them.
func (t *trial) tell(topic, text string, options ...rig.Option) {
	t.publish(topic, text, options...)
	t.ask(topic)
	t.says(text)
}

// notified runs cause, and requires that the host's next update of uri says whether a correction is owed.
func (t *trial) notified(host *rig.Host, uri string, owed bool, cause func()) {
	var before int
	t.step(func() error { before = len(host.Updates()); return nil })
	cause()
	t.until("a notification of "+uri, func() (bool, error) {
		for _, update := range host.Updates()[before:] {
			if update.URI == uri && update.Owed != owed {
				return false, fmt.Errorf("the notification has owed = %v", update.Owed)
			} else if update.URI == uri {
				return true, nil
			}
		}
		return false, nil
	})
}

// offline runs do while the host's device cannot reach the relay.
func (t *trial) offline(do func()) {
	t.link.Refuse()
	defer t.link.Heal()
	do()
}

// says requires the parts in the last reply's text, in order.
func (t *trial) says(parts ...string) {
	rest, found := t.reply.Text, false
	for _, part := range parts {
		_, rest, found = strings.Cut(rest, part)
		t.want(found, "%q is missing or out of order in:\n%s", part, t.reply.Text)
	}
}

func (t *trial) omits(part string) {
	t.want(!strings.Contains(fmt.Sprint(t.reply), part), "%q should not be in:\n%s", part, t.reply.Text)
}

// retracts requires that the last reply opens with one retraction, which quotes these wordings in order.
func (t *trial) retracts(wordings ...string) {
	t.want(len(t.reply.Corrections) == 1 && strings.HasPrefix(t.reply.Text, "Wait — "), "the reply does not open with one retraction:\n%s", t.reply.Text)
	for i, words := range wordings {
		wordings[i] = "“" + words + "”"
	}
	t.says(wordings...)
}

func (t *trial) retractsNothing() {
	t.want(len(t.reply.Corrections) == 0, "nothing should be retracted in:\n%s", t.reply.Text)
}

// delivered waits for the relay to show a device's receipt for a topic's present words.
func (t *trial) delivered(topic, device string, state wire.ReceiptState) {
	t.until(fmt.Sprintf("the receipt to say %q", state), func() (bool, error) {
		deliveries, err := t.author.Receipts(t.ctx, t.patient)
		for _, d := range deliveries {
			for _, r := range d.Receipts {
				if d.Topic == topic && r.Label == t.label(device) && r.State == state {
					return true, nil
				}
			}
		}
		return false, err
	})
}
