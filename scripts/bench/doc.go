// Command bench measures the real binaries on real Redis, with signing, sealing
// and the ledger on. Given Centrifugo, it interleaves the same load against it.
// docs/performance.md has the current figures.
//
// Each system has its own Redis, which syncs every write. Unsay has its default settings, except for
// the rate limit. Centrifugo has history and recovery on, and "tuned" also has its smallest buffers.
// Both are driven by the same HTTP and websocket clients. The measures, at full size:
//
//   - latency: 1,500 single writes after 100 warm-ups, the systems taking turns in a shuffled order. The
//     clock starts once the revision is signed. 1,000 more go to a real plugin, whose host reads
//     unsay://corrections when notified. Every word is checked, and the ledger is synced before the reply.
//   - distance: 30 such writes, with author and device behind a proxy that delays each direction.
//   - listen: 100 answers, changed 0.2 to 0.4 s in. espeak-ng plays into a file, which is watched every
//     millisecond. A sound card's buffer would add to both figures.
//   - throughput: the median of nine 1.5 s rounds each, in rotation. Every delivery is counted, and
//     signing happens on the same cores.
//   - history: medians of 300 alternating probes of patients with 1,000 and 10,000 revisions.
//   - plugin: 30 launches for a patient with 10,000 revisions, and CPU over 20 s.
//   - abuse: a plugin's retractions, 10 ms apart, for 5 s of each abuse by one member, against 1 s of
//     quiet before each. The first 2 s, in which the member spends their burst, have a row of their own.
//   - outage: pub/sub is killed and refused for 50 ms, and one revision is written in the gap.
//   - worklist: one caseload grows, each patient with a device and 10 played topics, and 50 waiting. At
//     each size the relay is restarted, each page is asked for 100 times, and a backup is restored to the
//     embedded store. That is restarted and written to, 10 ms apart, while it compacts and reads every
//     patient for its worklist. Then 20 admins each ask for the worklist every 5 s.
//   - apply: unsayctl apply of the example hip protocol, in files of 200 patients, with the default limits.
//   - find: the median of nine searches for a drug that one patient in 50 takes.
//   - crowd: memory is the growth of a new process's resident size, 3.5 s after the last device connects,
//     with no kernel memory or TLS. A restart is kill -9, a write for each device through a second node,
//     then from the launch until all have theirs, 256 dialling at once and with no back-off. Both are
//     medians of three. One more round has devices that report their one topic, as a plugin does.
package main
