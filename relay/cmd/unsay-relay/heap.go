package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapFloor is how large the heap may grow before it is collected. By Go's own floor of
// 4 MiB, a node with few devices would collect in the middle of one write in fifty.
const heapFloor = 32 << 20

// keepHeapFloor sets the collector's pace anew after each collection, unless GOGC does.
// From half of the floor up it is Go's default, so a large node takes no more memory.
func keepHeapFloor() {
	if os.Getenv("GOGC") != "" {
		return
	}
	held := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(held)
	live := max(held[0].Value.Uint64()+held[1].Value.Uint64(), 4<<20)
	debug.SetGCPercent(max(100, int(100*heapFloor/live)-100))
	runtime.AddCleanup(new([64]byte), func(struct{}) { keepHeapFloor() }, struct{}{})
}
