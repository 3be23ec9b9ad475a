package cache

import "testing"

func TestWhatIsUsedStaysAndTheRestIsForgotten(t *testing.T) {
	m := New[int, int](4)
	m.Put(-1, 7)
	for i := range 100 {
		m.Put(i, i)
		if got := m.Ensure(-1, func() int { return 0 }); got != 7 || len(m.young)+len(m.old) > 8 {
			t.Fatalf("after %d puts: %d, with %d entries", i, got, len(m.young)+len(m.old))
		}
	}
	if _, ok := m.Get(0); ok {
		t.Error("an unused entry is still held")
	}
}
