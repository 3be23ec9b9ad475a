package plantable

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// element is a FHIR object. Reading a member with a take method removes it, so what
// remains is what was left out.
type element map[string]any

// many lets one value stand where a list belongs, so that a careless export loses nothing.
func many(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func asElement(value any) element {
	e, _ := value.(map[string]any)
	return e
}

// asText returns a string or a number as it was written.
func asText(value any) string {
	switch v := value.(type) {
	case string:
		return strings.TrimSpace(v)
	case json.Number:
		return v.String()
	}
	return ""
}

func (e element) text(name string) string   { return asText(e[name]) }
func (e element) child(name string) element { return asElement(e[name]) }

func (e element) take(name string) any {
	value := e[name]
	delete(e, name)
	return value
}

// takeText leaves a member that is not text.
func (e element) takeText(name string) string {
	if e.text(name) == "" {
		return ""
	}
	return asText(e.take(name))
}

// takeFlag takes anything but false for true, since each flag restricts an instruction.
func (e element) takeFlag(name string) bool {
	value := e.take(name)
	return value != nil && value != false
}

// semanticTag ends a SNOMED CT name, and is not part of what the thing is called.
var semanticTag = regexp.MustCompile(`(?i)\s*\((product|medicinal product( form)?|clinical drug|substance|procedure|regime/therapy|finding|disorder|qualifier value|body structure|observable entity|physical object)\)$`)

// concept returns the words of a CodeableConcept or a Reference, and never a bare code.
func concept(value any) string {
	e := asElement(value)
	words := cmp.Or(asText(value), e.text("text"), e.text("display"))
	for _, coding := range many(e["coding"]) {
		words = cmp.Or(words, asElement(coding).text("display"))
	}
	return semanticTag.ReplaceAllString(words, "")
}

var timeUnits = map[string]string{"s": "second", "min": "minute", "h": "hour", "d": "day", "wk": "week", "mo": "month", "a": "year"}

// quantity returns a Quantity's figure and unit, or "" if it lacks either. A bare code is a
// unit only where it is known to be the one that people write.
func quantity(value any) string {
	e := asElement(value)
	figure, unit := e.text("value"), e.text("unit")
	if code := e.text("code"); unit == "" && (timeUnits[code] != "" || slices.Contains([]string{"mg", "g", "mL"}, code)) {
		unit = code
	}
	if figure == "" || unit == "" || e["comparator"] != nil {
		return ""
	}
	if name := timeUnits[unit]; name != "" {
		if unit = name; figure != "1" {
			unit += "s"
		}
	}
	return figure + " " + unit
}

// modified reports whether anything in a value changes its meaning in a way that is not standard.
func modified(value any) bool {
	if list, ok := value.([]any); ok {
		return slices.ContainsFunc(list, modified)
	}
	for name, member := range asElement(value) {
		if (name == "modifierExtension" || name == "implicitRules") && len(many(member)) > 0 || modified(member) {
			return true
		}
	}
	return false
}

// gist gives the start of a value in words, for a message.
func gist(value any) string {
	var words []string
	var add func(any)
	add = func(value any) {
		e := asElement(value)
		list, isList := value.([]any)
		switch short := cmp.Or(quantity(value), concept(value), e.text("reference")); {
		case len(words) > 40:
		case short != "":
			words = append(words, clip(short, 160))
		case isList:
			for _, item := range list {
				add(item)
			}
		case e != nil:
			for _, name := range slices.Sorted(maps.Keys(e)) {
				if name != "system" {
					if name != "repeat" && name != "coding" {
						words = append(words, clip(name, 40))
					}
					add(e[name])
				}
			}
		case value == true:
			words = append(words, "yes")
		case value == false:
			words = append(words, "no")
		}
	}
	add(value)
	return clip(strings.Join(words, " "), 160)
}
