package statelog

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
)

// Table is a set of rows in a Log. Its methods are called inside Log.Do. A row
// is a value: change a copy and Put it, never a slice that Get returned.
type Table[T any] struct {
	rows  map[string]T
	dirty map[string]bool // keys that differ from the file
}

// NewTable adds a table to l, before its first Do. The name is part of the file format.
func NewTable[T any](l *Log, name string) *Table[T] {
	t := &Table[T]{rows: map[string]T{}, dirty: map[string]bool{}}
	l.tables[name] = t
	return t
}

// Get returns a row, or the zero value.
func (t *Table[T]) Get(key string) T { return t.rows[key] }

// Keys returns every key, in order.
func (t *Table[T]) Keys() []string { return slices.Sorted(maps.Keys(t.rows)) }

// Rows yields every row, in no order. The loop may Put one that exists.
func (t *Table[T]) Rows() iter.Seq[T] { return maps.Values(t.rows) }

// Put sets a row.
func (t *Table[T]) Put(key string, row T) {
	t.rows[key] = row
	t.dirty[key] = true
}

// Delete removes a row.
func (t *Table[T]) Delete(key string) {
	if _, ok := t.rows[key]; ok {
		delete(t.rows, key)
		t.dirty[key] = true
	}
}

// table is a Table of any type, as the Log sees it.
type table interface {
	Keys() []string
	size() int
	row(key string) any // nil if there is none
	load(key string, row json.RawMessage) error
	unsaved() map[string]bool
	forget()
}

func (t *Table[T]) size() int                { return len(t.rows) }
func (t *Table[T]) unsaved() map[string]bool { return t.dirty }

func (t *Table[T]) row(key string) any {
	if row, ok := t.rows[key]; ok {
		return row
	}
	return nil
}

func (t *Table[T]) load(key string, data json.RawMessage) error {
	if string(data) == "null" {
		delete(t.rows, key)
		return nil
	}
	var row T
	if err := json.Unmarshal(data, &row); err != nil {
		return err
	}
	t.rows[key] = row
	return nil
}

func (t *Table[T]) forget() {
	clear(t.rows)
	clear(t.dirty)
}
