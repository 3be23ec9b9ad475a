// Package care is the relay's work for a care team: what may be published, what a
// change would do, and how far it has got. It knows nothing of HTTP, so routes and
// background jobs call it alike.
//
// A method that takes a wire.Patient trusts its caller to have authorised the reader.
// Start with Publish, Preview, Progress and Worklist.
//
// # The worklist's index
//
// A page of the worklist costs three Redis commands a row, however many patients there are.
//
//   - Each patient's state holds a sealed hint: whether they are waiting, their counts, and when
//     that can next change by itself. It names a mark of that state, which every write changes in
//     its own script, so no crash can come between a write and the voiding of its hint. Hints are
//     the due: fields, and can be deleted at any time.
//   - Each node keeps in memory who is waiting, who has changed, and when each hint runs out.
//     Pub/sub tells it of changes. A request checks the mark of each such patient.
//   - A sweep of marks, 400 patients a second, finds lost news, lost hints and failovers. It runs
//     at full speed after a start, a lost subscription or a failure of the store.
//   - A sweep of whole records, up to 8 a second, finds damage, and the receipts, calls and
//     revocations of a first-release node.
//
// The answer is incomplete until a full-speed sweep has ended, while pub/sub is down, and while
// over 256 patients wait to be read. A reader with at most 100 patients always gets a complete one.
// A failover that a node sees nothing of, as on one shard of a Cluster, is found by the next sweep
// of marks, and is not marked incomplete meanwhile.
//
// Every record is read once, on at most half a core, after an upgrade from the first release, a
// restore, a key rotation or a change of --overdue-after.
package care
