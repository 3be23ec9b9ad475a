// Package delivery works out how far an instruction has got, and what each
// listener would hear if it changed. It is pure. Receipts say what each device
// holds, and the relay's own record what each listener may hold.
//
// Fill a Topic, then call Topic.Delivery or Topic.Listeners.
//
// A delivery's evidence is the best that the patient had of the present words, or that of any
// listener's correction if it is weaker.
//
// # When a change is overdue
//
// The wait runs from when its words were published, its end date passed or a stage started.
//
//   - A re-confirmation does not restart it, and does not undo a delivery. Nor does a further change
//     while a correction is owed, among the last 16 versions, or repeating a tell that is unmet.
//   - Words that change and change back must be reported again, since a device that is offline may
//     have spoken the ones between.
//   - A device has as long again from when it joined, from new dates, and from a restore.
//   - A call lasts until the words or their state change, a device reports giving other words, or one
//     that missed a change reaches its old end date or stage. It does not cover a later end date.
//   - A divergence is overdue at once, and stays so until it is resolved.
package delivery
