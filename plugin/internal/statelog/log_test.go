package statelog

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/unsay/unsay/plugin/internal/home"
)

// process is one Log on a home, as each plugin process has.
type process struct {
	*Log
	t         *testing.T
	rows      *Table[int]
	obstacles *Table[*unsavable]
	damages   int
}

func open(t *testing.T, h home.Home) *process {
	p := &process{t: t}
	p.Log = New(h, slog.New(slog.DiscardHandler), func() {
		p.damages++
		p.rows.Put("damaged", 1)
	})
	p.rows = NewTable[int](p.Log, "rows")
	p.obstacles = NewTable[*unsavable](p.Log, "obstacles")
	return p
}

func (p *process) do(fn func()) {
	p.t.Helper()
	if err := p.Do(fn); err != nil {
		p.t.Error(err)
	}
}

func (p *process) put(keys ...string) {
	for _, key := range keys {
		p.do(func() { p.rows.Put(key, 1) })
	}
}

func (p *process) want(keys string) {
	p.t.Helper()
	p.do(func() {
		if got := strings.Join(p.rows.Keys(), " "); got != keys {
			p.t.Errorf("rows %q, want %q", got, keys)
		}
	})
}

func edit(t *testing.T, h home.Home, change func([]byte) []byte) {
	t.Helper()
	data, _ := os.ReadFile(h.Path(fileName))
	if err := os.WriteFile(h.Path(fileName), change(data), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestProcessesLoseNoUpdateAndTheFileStaysSmall(t *testing.T) {
	h := home.Home(t.TempDir())
	var all sync.WaitGroup
	for range 3 {
		p := open(t, h)
		all.Go(func() {
			for range slack {
				p.do(func() { p.rows.Put("n", p.rows.Get("n")+1) })
			}
		})
	}
	all.Wait()
	p := open(t, h)
	p.do(func() {
		if n := p.rows.Get("n"); n != 3*slack || p.written > slack+3 {
			t.Errorf("counted %d, with %d rows in the file", n, p.written)
		}
	})
}

func TestATornTailIsDroppedQuietly(t *testing.T) {
	for cut := 1; cut < 20; cut++ {
		h := home.Home(t.TempDir())
		open(t, h).put("a", "b")
		edit(t, h, func(data []byte) []byte { return data[:len(data)-cut] })
		open(t, h).put("c")
		open(t, h).want("a c")
	}
}

func TestDamageIsReportedOnceAndTheRestIsKept(t *testing.T) {
	for old, want := range map[string]string{`"b"`: "a c damaged", magic: "a b c damaged"} {
		h := home.Home(t.TempDir())
		open(t, h).put("a", "b", "c")
		edit(t, h, func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(`"x"`), 1) })
		first, second := open(t, h), open(t, h)
		first.want(want)
		second.want(want)
		if _, err := os.Stat(h.Path(damagedName)); err != nil || first.damages != 1 || second.damages != 0 {
			t.Errorf("reported %d then %d times; copy: %v", first.damages, second.damages, err)
		}
	}
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	h := home.Home(t.TempDir())
	newer := fmt.Appendf(nil, "%s %d X\nanything", magic, format+1)
	edit(t, h, func([]byte) []byte { return newer })
	err := open(t, h).Do(func() { t.Error("ran") })
	if after, _ := os.ReadFile(h.Path(fileName)); err == nil || !strings.Contains(err.Error(), "upgrade") || !bytes.Equal(after, newer) {
		t.Fatalf("got %v, leaving %q", err, after)
	}
}

// unsavable is a row that fails every write while err is set.
type unsavable struct{ err error }

func (u *unsavable) MarshalJSON() ([]byte, error) { return []byte("null"), u.err }

func TestAChangeThatCannotBeSavedIsKeptUntilItCan(t *testing.T) {
	h := home.Home(t.TempDir())
	p, row := open(t, h), &unsavable{errors.New("no room")}
	p.do(func() {
		p.obstacles.Put("x", row)
		if p.rows.Put("a", 1); p.Sync() == nil {
			t.Error("Sync claimed success")
		}
	})
	p.want("a")
	row.err = nil
	p.want("a")
	open(t, h).want("a")
}

func TestTablesOfALaterReleaseOutlastARewrite(t *testing.T) {
	type row struct{ N int }
	h := home.Home(t.TempDir())
	for _, name := range []string{"plain", Later + "lodged"} {
		later := open(t, h)
		table := NewTable[row](later.Log, name)
		later.do(func() { table.Put("a key", row{7}) })

		today := open(t, h)
		for range 2 * slack {
			today.put("a")
		}
		later.do(func() {
			if got := table.Get("a key").N; got != 7 || today.damages != 0 || today.written > slack+10 {
				t.Errorf("%s holds %d, after %d damages and with %d rows in the file", name, got, today.damages, today.written)
			}
		})
	}
	if data, _ := os.ReadFile(h.Path(fileName)); !bytes.Contains(data, []byte(`{"sync":{"+lodged a key":{"N":7}}}`)) {
		t.Error("the first release would take the later table for damage")
	}
}

func TestErasureReachesOtherProcesses(t *testing.T) {
	h := home.Home(t.TempDir())
	first, second := open(t, h), open(t, h)
	first.put("a")
	second.want("a")
	if err := first.Erase(); err != nil {
		t.Fatal(err)
	}
	second.want("")
}

// Whatever the file holds, it is refused as newer or it opens and takes a write.
func FuzzFile(f *testing.F) {
	line, _ := encodeLine(map[string]map[string]any{"rows": {"a": 1, "b": nil}})
	f.Add(append([]byte(newHeader()), line...))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		h := home.Home(t.TempDir())
		edit(t, h, func([]byte) []byte { return data })
		p := open(t, h)
		if err := p.Do(func() { p.rows.Put("probe", 7) }); err != nil {
			if !strings.Contains(err.Error(), "newer") {
				t.Fatal(err)
			}
			return
		}
		p = open(t, h)
		p.do(func() {
			if p.rows.Get("probe") != 7 || p.damages != 0 {
				t.Fatalf("probe %d, damages %d", p.rows.Get("probe"), p.damages)
			}
		})
	})
}
