// Package history is the record of a run under faults, and the checker that holds
// it against Unsay's guarantees. Start with Check.
//
// The checker is a pure function and imports nothing of Unsay's: it knows the
// product only by what authors sent and what hosts were told.
//
// An answer of delivered fails if no device of the patient's has finished saying the words,
// or if the relay had evidence of other words that the patient heard last or that nobody has
// taken back. A stage is judged as a revision that is acknowledged when it is due. Alerts are
// judged from the pharmacist's writes and calls, never from the worklist.
//
// # What is excused
//
//   - A repeated retraction, if the plugin was killed before its next answer or its disk was full.
//   - Starting again, unconfirmed, from the revision that was saved, if the plugin was killed with a full disk.
//   - A quotation of words that never reached the host, if the plugin was killed during that
//     call; or of a telling that a crash lost from the disk, and the relay gave back.
//   - A lost write, report or call, if it was answered after replication was cut or the backup
//     began, and sent before that fault ended.
//   - After a warning of divergence, or of a call or a housemate's lost revision, a quotation in
//     the letter case or final stop of a re-confirmation that was never spoken.
//   - A warning that a topic cannot be confirmed, in any room, once the relay has lost one of its revisions.
//   - A confirmed resource read up to 10 s behind. A confirmed tool result may not be behind any
//     write acknowledged before the call.
//   - One quotation of each telling by a housemate, a copy or an earlier state of the home, or a
//     call. The excuse ends with the device's first confirmed tool call after the relay has stored
//     that the telling is settled. So two rooms may say one correction together. No room settles
//     another's reply before it can know that the reply has ended.
//   - Silence about such a telling, until the first confirmed tool call after the relay stored it;
//     for good if a failover or restore began in between, or its revision was lost; and while the
//     device may itself hold a lost revision.
//   - Silence about words that were then quoted or given by a housemate's played reply or by a copy
//     of the home; or, if they came from a call or a revoked device, that a later call followed.
//   - After a wipe or a new invite, starting from whatever the relay has; after a roll-back, from
//     the image. Words that were never reported need not be taken back, but a device whose
//     state.log alone was lost must then warn of damage, once.
//   - Delivered after a failover has lost the revision that the patient last heard, until a report of it is stored.
//   - A refusal, in place of an answer, from a revoked device or one that has yet to fetch its plan.
package history
