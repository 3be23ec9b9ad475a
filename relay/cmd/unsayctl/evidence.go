package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// What a delivery and its rows mean. The console's evidence.js says the same in a browser.

const unknownToUs = "see a newer unsayctl"

var evidenceMeaning = map[wire.Evidence]string{
	wire.EvidenceGiven:        "handed to the assistant; playback not reported",
	wire.EvidenceAnnounced:    "sent to a loudspeaker while they were near; playback not reported",
	wire.EvidencePlayed:       "played to the end",
	wire.EvidenceAcknowledged: "the listener said that they heard it",
}

var receiptMeaning = map[wire.ReceiptState]string{
	wire.Pending:     "not received",
	wire.Received:    "on the device",
	wire.NotTold:     "on the device; never asked about",
	wire.NotNeeded:   "already had these words",
	wire.Given:       evidenceMeaning[wire.EvidenceGiven],
	wire.Playing:     "not yet reported as finished",
	wire.Played:      evidenceMeaning[wire.EvidencePlayed],
	wire.Interrupted: "cut short, never reported as finished, or said to a room that may have been empty",
	wire.Superseded:  "replaced before it was given",
	wire.Diverged:    "holds other words",
}

var lapseMeaning = map[wire.Lapse]string{
	wire.LapseWordsChanged: "the words have changed since",
	wire.LapseEnded:        "the end date has passed since",
	wire.LapseOtherWords:   "a device has since reported giving other words",
	wire.LapseDeviceEnded:  "a device that missed the new end date has since ended it",
}

// toPatient reports whether what a row's listener hears counts as telling the patient.
func toPatient(r wire.DeviceState) bool {
	return r.For == "" || r.For == wire.ForPatient && cmp.Or(r.Listener, "default") == "default"
}

// headline names how far a delivery has got, and claims no more than its evidence.
func headline(d wire.Delivery) (name, meaning string) {
	switch d.Status {
	case wire.StatusDiverged:
		return "diverged", "a device holds words that the relay has lost"
	case wire.StatusNoDevice:
		return "no device", "the patient has no device"
	case wire.StatusNotReceived:
		if d.Unconfirmed && !slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return r.State == wire.Pending && r.Device != "" && !r.Revoked }) {
			return "unconfirmed", "a device has not reported since the relay was restored"
		}
		return "not received", "a device has not received these words, or their latest dates"
	case wire.StatusOwed:
		return owedHeadline(d)
	case wire.StatusNotTold:
		return untoldHeadline(d)
	case wire.StatusDelivered:
		if d.Tell == record.TellNow {
			return "given to the assistant", "it is urgent, and the assistant does not report whether it spoke"
		}
		return evidenceHeadline(d.Evidence)
	case wire.StatusSuperseded:
		return "superseded", "a later version has replaced it"
	}
	return strings.ReplaceAll(string(d.Status), "_", " "), unknownToUs
}

func evidenceHeadline(e wire.Evidence) (name, meaning string) {
	switch e {
	case wire.EvidenceGiven:
		return "given to the assistant", "no correction is owed, but it rests on an assistant that does not report whether it spoke"
	case wire.EvidenceAnnounced:
		return "announced", evidenceMeaning[e]
	case wire.EvidencePlayed, wire.EvidenceAcknowledged:
		return "delivered, " + string(e), evidenceMeaning[e]
	}
	return "given out", "no correction is owed; the receipts below say on what evidence" // from an older or newer relay
}

func owedHeadline(d wire.Delivery) (name, meaning string) {
	owing := slices.DeleteFunc(slices.Clone(d.Receipts), func(r wire.DeviceState) bool { return !r.Owed })
	switch {
	case len(owing) == 0 && d.Handled != nil:
		return "corrected by the care team", "the call alone put it right; nothing more is needed"
	case len(owing) == 0 || slices.ContainsFunc(owing, func(r wire.DeviceState) bool { return r.For != wire.ForCarer }):
		return "owed", "a correction is still owed"
	case d.Handled != nil || slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return toPatient(r) && r.Evidence != "" }):
		return "owed", "a carer is still owed a correction"
	}
	return "owed", "the patient has not been told, and a carer is still owed a correction"
}

func untoldHeadline(d wire.Delivery) (name, meaning string) {
	own := func(state wire.ReceiptState) bool {
		return slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return toPatient(r) && r.State == state })
	}
	others := slices.DeleteFunc(slices.Clone(d.Receipts), func(r wire.DeviceState) bool { return toPatient(r) || r.Evidence == "" })
	switch {
	case own(wire.Playing):
		return "playing", "the device has yet to report that it finished"
	case d.Handled != nil:
		return "told by the care team", "no device has told the patient all of it"
	case own(wire.Interrupted):
		return "heard in part", "the answer was cut short, never reported as finished, or said to a room that may have been empty, so they may have missed some or all of it"
	case slices.ContainsFunc(others, func(r wire.DeviceState) bool { return r.For != wire.ForCarer }):
		return "patient not told", "only another listener has had it"
	case len(others) > 0:
		return "patient not told", "only a carer's device has had it"
	}
	if d.Tell == record.TellAsked {
		return "not told", "it is on every device, and waits for the patient to ask"
	}
	return "not told", "it is on every device, but the patient has not been told"
}

// rowMeaning says what a row shows, and for words that no device will take back, what to do.
func rowMeaning(r wire.DeviceState) string {
	switch {
	case r.Call:
		return "the care team told the patient other words; telephone again, unless a device corrects them first"
	case r.Device == "":
		return "the patient may hold other words that it does not show; tell them yourself"
	case r.Revoked && r.Owed:
		return "gave other words, and can no longer take them back; tell the " + string(cmp.Or(r.For, wire.ForPatient)) + " yourself"
	}
	state, meaning := string(r.State), cmp.Or(receiptMeaning[r.State], unknownToUs)
	switch rests := cmp.Or(evidenceMeaning[r.Evidence], string(r.Evidence)); {
	case rests == "" || rests == meaning:
	case r.State == wire.NotNeeded:
		meaning += ": " + rests
	case r.State == wire.Played && r.Evidence == wire.EvidenceGiven:
		meaning += ", but the correction was only " + rests
	case r.State == wire.Played, r.State == wire.Given && r.Evidence != wire.EvidencePlayed:
		state, meaning = string(r.Evidence), rests
	default:
		meaning += "; before that: " + rests
	}
	if r.Ended {
		meaning = "news that it has ended: " + meaning
	}
	if r.Owed {
		meaning += "; a correction is owed"
	}
	return state + " (" + meaning + ")"
}
