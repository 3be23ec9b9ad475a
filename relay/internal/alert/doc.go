// Package alert calls for help when the worklist is not empty, so that nobody has to
// be watching it. A message holds counts, and never a name, an id or words.
//
// What a target has been told is kept only in the memory of the node that tells it. A
// node that takes over knows nothing and says it all again, so no crash, restore or
// failover can make an alert look sent. The store only says whose turn it is.
//
// Start with Run. step.go decides what to send, and lease.go which node sends it.
//
// Each node reads the worklist every 2 s. A try lasts 10 s, and retries back off from 2 s to a
// minute; after two minutes another node tries. No other target waits, and no correction. If the
// sender dies or its list is incomplete, another takes over after 10 s. If the store refuses
// writes, every node sends.
//
// An all-clear needs a worklist that has been empty for 10 s, and is never sent while a restore is
// unconfirmed. A crash or a restore can lose one. A failing target is named by its place among
// the flags, since its address may be a secret.
package alert
