package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"unicode/utf8"
)

// field is a member that a JSON object may have, and where its value goes.
type field struct {
	name string
	into any
}

// nonEmpty wraps where a later claim's value goes. An empty one would look absent to
// the relay, and still be unreadable to the first release.
type nonEmpty struct{ into any }

// unknowns is what to do with a member that is none of the fields.
type unknowns bool

const refuseUnknown, ignoreUnknown unknowns = false, true

// decodeObject fills fields from one JWS part, and uses them up. It is stricter
// than json.Unmarshal, which would take "Text" for "text" and the last of two
// "text" members: another language's reader might take the first.
// It refuses an unknown name, unless it is given passedOver to set.
func decodeObject(part, encoded string, fields []field, passedOver *bool) error {
	data, err := segment.DecodeString(encoded)
	if err != nil || !json.Valid(data) || bytes.TrimSpace(data)[0] != '{' {
		return &FieldError{part, "must be one JSON object in unpadded base64url"}
	}
	return decodeMembers(part, bytes.TrimSpace(data), fields, passedOver)
}

// decodeMembers is decodeObject for valid JSON.
func decodeMembers(part string, object []byte, fields []field, passedOver *bool) error {
	if object[0] != '{' {
		return &FieldError{part, "must be a JSON object"}
	}
	for name, value := range members(object) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == string(name) && f.into != nil })
		if i < 0 {
			if passedOver != nil && !passesFor(fields, name) {
				*passedOver = true
				continue
			}
			return &FieldError{fmt.Sprintf("%.40s", name), "is unknown or repeated in the " + part + "; remove it"}
		}
		into := fields[i].into
		later, isLater := into.(nonEmpty)
		if isLater {
			into = later.into
		}
		if stages, ok := into.(stageList); ok {
			if err := stages.decode(value); err != nil {
				return err
			}
		} else if !decodePlain(value, into) && json.Unmarshal(value, into) != nil {
			return &FieldError{fields[i].name, "has the wrong type: dates are RFC 3339 strings, version and iat whole numbers, resolves and needs lists"}
		}
		if isLater && reflect.ValueOf(into).Elem().Len() == 0 {
			return &FieldError{fields[i].name, "is empty; leave it out"}
		}
		fields[i].into = nil
	}
	return nil
}

// decodePlain takes a string with no escape in it, which most claims are, at a tenth of json.Unmarshal's cost.
func decodePlain(value []byte, into any) bool {
	target := reflect.ValueOf(into).Elem()
	if target.Kind() != reflect.String || value[0] != '"' || value[len(value)-1] != '"' || bytes.IndexByte(value, '\\') >= 0 || !utf8.Valid(value) {
		return false
	}
	target.SetString(string(value[1 : len(value)-1]))
	return true
}

// passesFor reports whether another reader might take name for one of the fields.
func passesFor(fields []field, name []byte) bool {
	return bytes.ContainsRune(name, '\\') || slices.ContainsFunc(fields, func(f field) bool { return bytes.EqualFold([]byte(f.name), name) })
}

// members splits a valid JSON object. A name is given as written, so one with an
// escape in it is unknown. json.Decoder's tokens do the same at several times the cost.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		var name []byte
		depth, start := 0, 1
		for i := 0; i < len(object); i++ {
			c := object[i]
			switch c {
			case '"':
				for i++; object[i] != '"'; i++ {
					if object[i] == '\\' {
						i++
					}
				}
			case '{', '[':
				depth++
			case '}', ']':
				depth--
			}
			switch {
			case depth == 1 && c == ':':
				name, start = bytes.TrimSpace(object[start:i]), i+1
			case name != nil && (depth == 0 || depth == 1 && c == ','):
				if !yield(name[1:len(name)-1], object[start:i]) {
					return
				}
				start = i + 1
			}
		}
	}
}
