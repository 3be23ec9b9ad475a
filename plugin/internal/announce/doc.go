// Package announce speaks what a listener is due through the household's own
// loudspeaker, with no model and no host code. Start at Announcer.Run.
//
// The room may be empty, so an announcement settles nothing unless the listener has
// just asked for an instruction, or says that they heard it.
//
//   - Words with tell: now that were only given to a model are announced all the same.
//   - If the plan changes meanwhile, a program and its children get SIGTERM, then SIGKILL; on Windows
//     the program alone is killed. Home Assistant cannot stop an announcement, so the correction follows it.
//   - A satellite that is in use is cut at once for now, or for words given in the last 2 minutes.
//     Anything else waits up to 30 s.
//   - While the satellite is missing or busy, or Home Assistant is down, nothing counts as told. It is
//     tried every few seconds; after a refused token, every 5 minutes.
//   - A route that fails part-way, hangs or finishes impossibly soon has interrupted. It is tried again
//     after 5 s, then ever less often, down to twice an hour.
package announce
