// Command chaos runs the real binaries under faults, records what every author
// and host was told, and holds that history against Unsay's guarantees.
//
//	go run ./scripts/chaos --seed 1
//	go run ./scripts/chaos --seed 1 --revisions 100000 --faults 1000
//
// It needs Linux and redis-server 7 or later. The seed fixes the choices but not the
// timing, so a failed run keeps its history, which --check reads again.
//
// # A deployment
//
// A long run is one fresh deployment after another, each of these, on loopback:
//
//   - Two relay nodes on a Redis primary with a replica and a Sentinel, for three
//     patients, and an embedded relay for a fourth.
//   - Four authors a patient, who change, re-confirm, undo, withdraw, conflict, replay old
//     requests, publish stages and sets, and try patients they were not granted.
//   - Thirteen real plugins, in households and alone. A host subscribes, only calls
//     tools, or reports playback, some of it interrupted. Half speak each era of MCP.
//   - A clinician who reads each patient's deliveries about ten times a second.
//   - On each store, patients with no device, whom a pharmacist gives urgent changes and
//     telephones about, and a webhook that takes the alerts.
//
// # A round
//
// Each fault of Redis is played once, while faults of the relays, devices and homes overlap
// them: round.go lists them. Then writes and questions stop, with some still in force. Once
// they are healed and authors have resolved any divergence, subscribed hosts must come right
// without asking, the others at their next call, and the relays must show nothing owed. A
// clinician telephones only where no device can take words back.
//
// A fault counts only if it bit: a write failed or was lost, an answer was unconfirmed, or
// the device that it struck had told its listener something. A run fails if some kind never bit.
//
// Cluster, --min-replicas, glosses, end dates that pass, named listeners, sets that add
// topics and two processes on one home are left to other tests. Nothing tests power loss
// or a real network.
package main
