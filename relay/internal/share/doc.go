// Package share gives each member a share of a node's work, so that none can starve the rest.
//
// Work is counted in bytes, mostly those read from the store, and never in time: a slow
// store or a busy node uses up nobody's share. It is paid for afterwards, so a member
// who has overspent waits before their next turn, and nothing is cut short.
//
// Start with Pool.Begin. The store calls Count.
//
// # The shares
//
// Each is for one node. Whoever has spent one does one thing at a time until half of it is back.
// After 10 s of waiting a request gets 429, and a stream is closed with 1013. Whoever sends one
// request at a time is slowed, and never refused.
//
//   - Reads: --read-rate for a member, burst 64 MiB, 4 at a time. One counts once for each that is
//     under way, up to 8 times. What writes read is counted apart, burst 256 MiB.
//   - Requests under way: 128 reads and 128 writes a member.
//   - Streams: 32 a device, unless one has missed a ping.
//   - Syncs: 100 a second a stream, burst 500. 256 KiB a second a device, burst 16 MiB. A dial counts 64 KiB.
//   - Storing receipts: 512 KiB a second a device, burst 16 MiB. A batch counts 24 KiB, four times its
//     frames, and what it reads and writes. Receipts are acked only once they are stored.
package share
