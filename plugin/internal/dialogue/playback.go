package dialogue

import (
	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/shared/wire"
)

// These settle a reply that carried words, by its Serving. Each is called during a turn.

// Abandon records that a reply was never handed over.
func (d *Dialogue) Abandon(serving string) {
	d.settle(func(v device.View) { v.Heard.Report(serving, heard.NotStarted, false) })
}

// AwaitReport leaves a reply that was handed over unsettled, and has the relay told of it.
func (d *Dialogue) AwaitReport() { d.device.LedgerChanged() }

// AssumeFinished settles a reply that went to a host which reports nothing. If the
// listener turns out not to have had all of it, reopen makes its corrections owed again.
func (d *Dialogue) AssumeFinished(serving string) (reopen func()) {
	var displaced heard.Displaced
	d.settle(func(v device.View) { displaced, _ = v.Heard.Report(serving, heard.Finished, false) })
	return func() {
		d.settle(func(v device.View) { _ = v.Heard.Reopen(serving, displaced) }) // it is owed in memory either way
	}
}

// Announced settles a reply that went to a loudspeaker. evidence is empty if it
// was cut short or the room may have been empty, and it then stays owed.
func (d *Dialogue) Announced(serving string, evidence wire.Evidence) {
	if serving != "" {
		d.settle(func(v device.View) { v.Heard.Announced(serving, evidence) })
	}
}

// Reported is how things stand after a host's report.
type Reported struct {
	Known     bool // a reply was waiting on the id
	Owed      int
	Confirmed bool
}

// Report records what a host says became of a reply's audio.
func (d *Dialogue) Report(serving string, outcome heard.Outcome) (r Reported, err error) {
	err = d.device.View(func(v device.View) {
		_, r.Known = v.Heard.Report(serving, outcome, true)
		r.Owed, r.Confirmed = CountOwed(v, v.Heard), v.Confirmed
	})
	d.device.LedgerChanged()
	return r, err
}

func (d *Dialogue) settle(change func(device.View)) {
	if err := d.device.View(change); err != nil {
		d.device.Log.Warn("cannot record a reply's outcome; a correction may be repeated", "error", err)
	}
	d.device.LedgerChanged()
}
