package plantable

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// maxJSONValues bounds what a file takes in memory. A long record has a tenth as many.
const maxJSONValues = 500_000

var (
	jsonStart = regexp.MustCompile(`^(\[\s*)?\{`)

	// orderIntents are "order", those kinds of it that stand for a whole course, and "plan".
	orderIntents = strings.Fields("order original-order reflex-order filler-order plan")
	// bookkeeping says nothing of what the patient should do.
	bookkeeping = strings.Fields(`resourceType id meta language text identifier groupIdentifier requisition encounter authoredOn created dateTime
		requester recorder orderer author contributor careTeam insurance basedOn partOf category instantiatesUri instantiatesCanonical
		supportingInformation supportingInfo eventHistory relevantHistory modifierExtension implicitRules`)
)

// importer gathers the instructions of one FHIR file.
type importer struct {
	table
	Options
	zone *time.Location
	// medicines and people are by every address that the file gives them.
	medicines map[string]medicine
	people    map[string]*subject

	subjects []*subject     // of each row
	topics   map[string]int // how many instructions have each id
	others   map[string]int // resources that hold no instructions, by type
	size     int            // of the rows' text
}

type medicine struct {
	name     string
	modified bool
}

// source is a resource that is being read.
type source struct {
	element
	label   string
	subject *subject
	doubts  []string // blanks for each of its rows
	// within has the addresses of what it contains start with this.
	within string
}

func readFHIR(text string, o Options) *table {
	if strings.Count(text, ",")+strings.Count(text, "{")+strings.Count(text, "[") > maxJSONValues {
		return refuse("The file holds too much to be one plan. Export only the patient's active orders and care plans.")
	}
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber() // 0.50 is quoted as 0.50
	var resources []any
	for { // a bulk export has one on each line
		var value any
		if err := d.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			at := len(text)
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				at = min(at, int(syntax.Offset))
			}
			return refuse("The JSON is cut short or not valid, at line %d. Export it again.", 1+strings.Count(text[:at], "\n"))
		}
		resources = append(resources, many(value)...)
	}
	im := &importer{Options: o, zone: time.UTC, medicines: map[string]medicine{}, people: map[string]*subject{}, topics: map[string]int{}, others: map[string]int{}}
	if zone, err := time.LoadLocation(o.Patient.Timezone); err == nil {
		im.zone = zone
	}
	var found []source
	for _, r := range resources {
		if asElement(r).text("resourceType") == "" {
			return refuse("This JSON has no resourceType, so it is not FHIR. Export a MedicationRequest, ServiceRequest, NutritionOrder, CarePlan or Bundle, as FHIR R4.")
		}
		found = im.gather(found, asElement(r), "", false)
	}
	if len(found) > wire.MaxTableRows {
		return tooManyRows()
	}
	for _, s := range found {
		im.resource(s)
	}
	if im.full() {
		return refuse("The file would give over 5,000 rows or %d MiB of words. Export less at a time.", wire.MaxTableBytes>>20)
	}
	for _, kind := range slices.Sorted(maps.Keys(im.others)) {
		im.leaveOut("%s (%d): only MedicationRequest, ServiceRequest, NutritionOrder and CarePlan give instructions.", kind, im.others[kind])
	}
	im.checkSubjects()
	return &im.table
}

func (im *importer) full() bool {
	return len(im.Rows) > wire.MaxTableRows || im.size > wire.MaxTableBytes
}

// gather opens Bundles, notes what other resources may refer to, and adds those that may hold instructions.
func (im *importer) gather(found []source, r element, address string, inModified bool) []source {
	kind := r.text("resourceType")
	label := clip(strings.TrimSuffix(kind+"/"+r.text("id"), "/"), 90)
	switch kind {
	case "Bundle":
		for _, link := range many(r["link"]) {
			if asElement(link).text("relation") == "next" {
				im.warn("The Bundle is one page of several, so instructions may be missing. Export all of them as one Bundle.")
			}
		}
		for _, entry := range many(r["entry"]) {
			e := asElement(entry)
			inner := asElement(e.take("resource"))
			found = im.gather(found, inner, e.text("fullUrl"), inModified || modified(entry) || r["implicitRules"] != nil)
		}
	case "Medication":
		m := medicine{concept(r["code"]), inModified || modified(map[string]any(r))}
		if status := r.text("status"); status != "" && status != "active" {
			m.name = ""
		}
		im.medicines[address], im.medicines[label] = m, m
	case "Patient":
		who := newSubject(r, label)
		im.people[address], im.people[label] = who, who
	case "MedicationRequest", "ServiceRequest", "NutritionOrder", "CarePlan":
		s := source{element: r, label: label}
		if inModified || modified(map[string]any(r)) {
			s.doubts = []string{blankModified}
		}
		found = append(found, s)
	default:
		im.others[cmp.Or(clip(kind, 40), "An entry with no resource")]++
	}
	return found
}

// resolve finds what a Reference in s points to. Nothing is fetched.
func resolve[T any](among map[string]T, s source, reference element) (found T, ok bool) {
	address, _, _ := strings.Cut(reference.text("reference"), "/_history/")
	if strings.HasPrefix(address, "#") {
		address = s.within + address
	}
	found, ok = among[address]
	return found, ok && address != ""
}

func (im *importer) resource(s source) {
	contained := many(s.take("contained"))
	s.within = cmp.Or(s.within, fmt.Sprintf("%p", s.element))
	var inner []source
	for _, r := range contained {
		address := s.within + "#" + asElement(r).text("id")
		delete(asElement(r), "id") // it is an address only within s
		inner = im.gather(inner, asElement(r), address, false)
	}
	if status := s.takeText("status"); status != "active" {
		im.inactive(s.label, cmp.Or(im.name(s), s.text("title")), status)
		return
	}
	if intent := s.takeText("intent"); !slices.Contains(orderIntents, intent) {
		s.doubts = append(s.doubts, blank("the source's intent is %s, not an order or a plan; confirm that this is meant", cmp.Or(intent, "missing")))
	}
	s.subject = im.subjectOf(s)
	kind := s.text("resourceType")
	switch kind {
	case "MedicationRequest":
		im.medicationRequest(s)
	case "ServiceRequest":
		im.serviceRequest(s)
	case "NutritionOrder":
		im.nutritionOrder(s)
	case "CarePlan":
		im.carePlan(s)
	}
	for _, name := range bookkeeping {
		s.take(name)
	}
	im.rest(s.label, s.element)
	for _, part := range inner {
		if kind != "CarePlan" || part.text("resourceType") == "CarePlan" {
			im.leaveOut("%s: the %s inside it is only there to be referred to.", s.label, part.label)
			continue
		}
		if part.take("contained"); part.element["subject"] == nil && part.element["patient"] == nil {
			part.subject = s.subject
		}
		part.label, part.within, part.doubts = s.label+", "+part.label, s.within, s.doubts
		im.resource(part)
	}
}

func (im *importer) inactive(label, name, status string) {
	if name != "" {
		label += ", " + quote(name)
	}
	im.leaveOut("%s: its status is %s, so it is not offered. If the patient's plan has it, check whether to withdraw it.", label, cmp.Or(clip(status, 40), "missing"))
}

// rest lists what has not been taken from e.
func (im *importer) rest(label string, e element) {
	var members []string
	for _, name := range slices.Sorted(maps.Keys(e)) {
		if said := gist(e[name]); said != "" && name != "id" && name != "modifierExtension" {
			members = append(members, clip(name, 40)+" ("+said+")")
		}
	}
	if members != nil {
		im.leaveOut("%s: not quoted, since it is not wording for the patient: %s.", label, strings.Join(members, "; "))
	}
}

// instruction is one topic of a source.
type instruction struct {
	label, name string
	// fallback names the topic if the source does not.
	fallback  string
	forbidden bool
	parts     []part
	notes     []string
}

// add gives an instruction its rows.
func (im *importer) add(s source, in instruction) {
	if im.full() {
		return
	}
	lead := strings.Join(strings.Fields(in.name), " ")
	if lead == "" {
		lead = blank("the source has no name in words for this; write it")
	}
	if in.forbidden {
		// Its dosage says what not to do, and would sound like an order.
		for _, p := range in.parts {
			if words := sentences(p.words); words != "" {
				im.leaveOut("%s: it is marked doNotPerform, so these words are not offered: %s.", in.label, quote(words))
			}
		}
		in.parts = []part{{words: []string{blank("the source says that this must NOT be taken or done; write what the patient should hear")}}}
	}
	topic := im.topic(in)
	for _, st := range im.stages(in) {
		text := lead + ": " + sentences(slices.Concat(st.words, in.notes, s.doubts))
		im.Rows = append(im.Rows, wire.Row{Line: len(im.Rows) + 2, Topic: topic, Text: text, From: st.from, Until: st.until})
		im.subjects = append(im.subjects, s.subject)
		if im.size += len(text); im.full() {
			return
		}
	}
}

// topic names an instruction apart from the others, since rows of one topic would be its stages.
func (im *importer) topic(in instruction) string {
	name := strings.TrimSpace(strings.TrimSuffix(clip(in.name, 56), "…"))
	if _, err := record.TopicID(name); err != nil {
		name = in.fallback
	}
	for topic := name; ; {
		id, _ := record.TopicID(topic)
		if im.topics[id]++; im.topics[id] == 1 {
			if topic != name {
				im.warn("%s is a further instruction about %s, so its topic is %s. Check that they all apply.", in.label, quote(name), quote(topic))
			}
			return topic
		}
		topic = fmt.Sprintf("%s (%d)", topic, im.topics[id])
	}
}

var blankModified = blank("the source has a modifierExtension or implicitRules, which may change or reverse its meaning; read it there")

// blank is a question for a clinician, in a form that the wording check lets nobody override.
func blank(format string, args ...any) string {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.NewReplacer("[", "(", "]", ")").Replace(clip(text, 60))
		}
	}
	return "[CHECK: " + fmt.Sprintf(format, args...) + "]"
}

// sentences joins quotations, and changes nothing in them but to end each with a full stop.
func sentences(quotations []string) string {
	var all []string
	for _, q := range quotations {
		if q = strings.TrimSpace(lineEnds.Replace(q)); q == "" {
			continue
		}
		if !strings.ContainsAny(q[len(q)-1:], ".!?") && !strings.HasPrefix(q, "[CHECK") {
			q += "."
		}
		all = append(all, q)
	}
	return strings.Join(all, " ")
}
