package plantable

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/unsay/unsay/shared/wire"
)

// subject is whom a resource is about.
type subject struct {
	address, born string
	names         []string
}

func newSubject(patient element, address string) *subject {
	who := &subject{address: address, born: clip(patient.text("birthDate"), 10)}
	for _, value := range many(patient["name"]) {
		name := asElement(value)
		who.addName(cmp.Or(name.text("text"), gist(name["given"])+" "+name.text("family")))
	}
	return who
}

func (s *subject) addName(name string) {
	if name = clip(name, 100); name != "" && len(s.names) < 10 && !slices.Contains(s.names, name) {
		s.names = append(s.names, name)
	}
}

func (im *importer) subjectOf(s source) *subject {
	reference := asElement(s.take("subject"))
	if other := asElement(s.take("patient")); reference == nil {
		reference = other
	}
	if reference == nil && s.subject != nil {
		return s.subject
	}
	who, ok := resolve(im.people, s, reference)
	if !ok {
		address := cmp.Or(reference.text("reference"), reference.child("identifier").text("value"))
		at := cmp.Or(address, "named "+reference.text("display"))
		if who = im.people[at]; who == nil {
			who = &subject{address: clip(address, 100)}
			im.people[at] = who
		}
	}
	// Every name that one address goes by must be the same person's.
	if name := clip(reference.text("display"), 100); name != "" && who.names != nil && !who.isCalled(name) {
		at := who.address + " " + name
		if im.people[at] == nil {
			im.people[at] = &subject{address: who.address, born: who.born}
		}
		who = im.people[at]
	}
	who.addName(reference.text("display"))
	return who
}

func (s *subject) String() string {
	details := slices.DeleteFunc([]string{s.address, "born " + s.born}, func(d string) bool { return d == "" || d == "born " })
	switch {
	case s.names == nil:
		return cmp.Or(strings.Join(details, ", "), "an unnamed patient")
	case len(details) == 0:
		return s.names[0]
	}
	return s.names[0] + " (" + strings.Join(details, ", ") + ")"
}

// is reports whether s is the patient, and whether the file gives enough to tell. Another
// system's ids are its own, so one that differs proves nothing.
func (s *subject) is(patient wire.Patient) (same, known bool) {
	switch {
	case s.born != "" && patient.Born != "" && !strings.HasPrefix(patient.Born, s.born):
		return false, true
	case s.names != nil && patient.Name != "":
		return s.isCalled(patient.Name), true
	}
	same = s.address != "" && strings.EqualFold(path.Base(s.address), patient.ID)
	return same, same
}

func (s *subject) isCalled(name string) bool {
	return slices.ContainsFunc(s.names, func(own string) bool { return sameName(own, name) })
}

// sameName allows for order, a title and middle names.
func sameName(a, b string) bool {
	words := func(name string) []string {
		return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	}
	short, long := words(a), words(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	return len(short) >= min(2, len(long)) && !slices.ContainsFunc(short, func(w string) bool { return !slices.Contains(long, w) })
}

// checkSubjects says whom the rows are about. Where a file mixes people, one glance
// at a warning is not enough, so each row that may be another's gets a blank.
func (im *importer) checkSubjects() {
	var people []*subject
	for _, who := range im.subjects {
		if !slices.Contains(people, who) {
			people = append(people, who)
		}
	}
	chosen := cmp.Or(im.Patient.Name, im.Patient.ID)
	for _, who := range people {
		same, known := who.is(im.Patient)
		switch {
		case chosen == "":
			im.warn("The file is about %v. Check that this is the patient you mean.", who)
		case same:
			continue
		case known:
			im.warn("The file is about another patient: %v, and not %s. Check that it is the right file.", who, chosen)
		default:
			im.warn("The file is about %v, which may be another patient than %s: it gives no name. Check that it is the right file.", who, chosen)
		}
		for i := range im.Rows {
			if len(people) > 1 && im.subjects[i] == who {
				im.Rows[i].Text += " " + blank("the file is about several people, and this is for %s; confirm the patient", who.String())
			}
		}
	}
}
