package api

import (
	"context"
	"reflect"

	"github.com/unsay/unsay/shared/wire"
)

// withNames fills in the staff names in an answer, unless it is for a device. A field
// tagged nameOf gets the name of the member whose id is in the field that the tag names.
// Nothing else puts a name beside an instruction, so none can reach a device by oversight.
func withNames[T any](ctx context.Context, a *API, c *caller, answer T) T {
	if c.Role != wire.Admin && c.Role != wire.Author {
		return answer
	}
	var blanks nameBlanks
	blanks.find(reflect.ValueOf(&answer).Elem())
	members, _ := a.Store.Identify(ctx, blanks.ids) // the answer is true without them, and may be to a write
	for i, id := range blanks.ids {
		blanks.names[i].SetString(members[id].Name)
	}
	return answer
}

// nameBlanks is the fields to fill, and whose name each takes.
type nameBlanks struct {
	names []reflect.Value
	ids   []string
}

// find copies whatever v points to as it goes, since an answer may share that with a cache.
func (b *nameBlanks) find(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.Pointer && !v.IsNil():
		original := v.Elem()
		v.Set(reflect.New(original.Type()))
		v.Elem().Set(original)
		b.find(v.Elem())
	case kind == reflect.Slice && v.Len() > 0 && v.Type().Elem().Kind() == reflect.Struct:
		v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		for i := range v.Len() {
			b.find(v.Index(i))
		}
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			if id := field.Tag.Get("nameOf"); id == "" {
				b.find(value)
			} else if id := v.FieldByName(id).String(); id != "" {
				b.names, b.ids = append(b.names, value), append(b.ids, id)
			}
		}
	}
}
