// Package ledger is the relay's own record of what a patient's listeners may hold
// on one topic. It is pure. A telling leaves the record only on evidence that a
// later one was made in the knowledge of it, never because a device has forgotten it.
//
// Start with Record.Take, for a device's report, and Record.AddCall.
//
// Words that another room may still be saying can end last. So a correction that starts while they
// have no reported end, within 15 minutes of their start, does not settle them. A telling that is
// only given or announced takes back another room's words once, but that room still corrects them.
//
// # Limits
//
//   - The relay cannot know what a device said offline and never reported. A wiped device therefore
//     also warns that its record was damaged.
//   - Words of a lost revision, said by a copy of a home that has since gone, stay owed until a call
//     is recorded after the original has taken back its own.
//   - The first release's plugin reports less, and is sent nothing. Words that it forgets, or that its
//     host reports as never started, stay owed until a call or an upgrade. If its home is rolled back
//     or copied, that can go unnoticed.
//   - A topic holds 512 unsettled tellings, of 32 versions. Past that, or if its record is damaged,
//     it is owed until a call is recorded.
//   - Of a topic that it lacks, the relay keeps a report that comes with the signed revision, or on a
//     stream that was sent something since lost. If the signer is not enrolled either, it keeps 8
//     such topics a device, or all after a restore, and logs a device whose reports it drops.
//   - The relay remembers the last 64 runs of a plugin for each topic, and a device 32. A correction
//     settled before those can be repeated.
package ledger
