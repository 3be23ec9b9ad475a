package plantable

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// amount is any word by which a text may say how much.
var amount = regexp.MustCompile(`(?i)\pN|\b(` + numberWords + `|half|quarter|single)\b`)

// name returns what a request is for.
func (im *importer) name(s source) string {
	m, _ := resolve(im.medicines, s, s.child("medicationReference"))
	return cmp.Or(concept(s.element["medicationCodeableConcept"]), m.name, concept(s.element["medicationReference"]), concept(s.element["code"]))
}

// labelled quotes each concept in a member. One that is only a code could matter as much, so it is a blank.
func labelled(e element, member, format string) (words []string) {
	for _, value := range many(e.take(member)) {
		if text := concept(value); text != "" {
			words = append(words, fmt.Sprintf(format, text))
		} else {
			words = append(words, blank("the source's %s has no words (%s); write them or delete this", member, gist(value)))
		}
	}
	return words
}

func notes(e element) []string { return labelled(e, "note", "Note: %s") }

func asNeeded(e element) []string {
	words := labelled(e, "asNeededCodeableConcept", "As needed for: %s")
	if e.takeFlag("asNeededBoolean") && words == nil {
		return []string{"As needed"}
	}
	return words
}

// limit quotes a maximum: a Quantity, or a Ratio of two.
func limit(e element, member, format string) []string {
	value := e.take(member)
	if value == nil {
		return nil
	}
	most := quantity(value)
	if of, per := quantity(asElement(value)["numerator"]), quantity(asElement(value)["denominator"]); of != "" && per != "" {
		most = of + " in " + per
	}
	if most == "" {
		return []string{blank("the source's %s cannot be worded (%s); write the maximum", member, gist(value))}
	}
	return []string{fmt.Sprintf(format, most)}
}

// worded starts a part with the source's own wordings, or with a blank if it has none.
func worded(wordings ...string) (p part) {
	for _, w := range wordings {
		if w != "" && !slices.ContainsFunc(p.words, func(o string) bool { return strings.EqualFold(o, w) }) {
			p.words = append(p.words, w)
		}
	}
	if p.said = strings.Join(p.words, ". "); p.words == nil {
		p.words = []string{blank("the source has no words for the patient; write what to do, how much and when")}
	}
	return p
}

func (im *importer) medicationRequest(s source) {
	in := instruction{label: s.label, name: im.name(s), fallback: "Medicine", forbidden: s.takeFlag("doNotPerform"), notes: notes(s.element)}
	s.take("medicationCodeableConcept")
	if m, _ := resolve(im.medicines, s, asElement(s.take("medicationReference"))); m.modified && !slices.Contains(s.doubts, blankModified) {
		s.doubts = append(slices.Clone(s.doubts), blankModified)
	}
	for i, value := range many(s.take("dosageInstruction")) {
		d := asElement(value)
		p := worded(cmp.Or(asText(value), d.takeText("text")), d.takeText("patientInstruction"))
		if d["doseAndRate"] != nil && p.said != "" && !amount.MatchString(p.said) {
			p.words = append(p.words, blank("the source's words give no amount, though its codes do; write the dose"))
		}
		p.sequence = d.takeText("sequence")
		p.words = slices.Concat(p.words, labelled(d, "additionalInstruction", "%s"), labelled(d, "site", "Site: %s"), asNeeded(d),
			limit(d, "maxDosePerAdministration", "Maximum at one time: %s"), limit(d, "maxDosePerPeriod", "Maximum: %s"), limit(d, "maxDosePerLifetime", "Maximum in a lifetime: %s"))
		repeat := d.child("timing").child("repeat")
		p.recurs = repeat["when"] != nil || repeat["timeOfDay"] != nil || repeat["dayOfWeek"] != nil
		if count := repeat.text("count"); count != "" && lengths(p.said) == nil && repeat["boundsPeriod"] == nil && repeat["boundsDuration"] == nil {
			p.words = append(p.words, blank("the source's count of doses is %s, and it has no end date; say when to stop", count))
		}
		im.timing(&p, d.child("timing"))
		in.parts = append(in.parts, p)
		im.rest(fmt.Sprintf("%s, dosage %d", s.label, i+1), d)
	}
	if in.parts == nil {
		in.parts = []part{worded()}
	}
	im.add(s, in)
}

func (im *importer) serviceRequest(s source) {
	in := instruction{label: s.label, name: im.name(s), fallback: "Request", forbidden: s.takeFlag("doNotPerform"), notes: notes(s.element)}
	s.take("code")
	p := worded(s.takeText("patientInstruction"))
	p.words = slices.Concat(p.words, labelled(s.element, "orderDetail", "%s"), labelled(s.element, "bodySite", "Site: %s"), asNeeded(s.element))
	im.period(&p, s.take("occurrencePeriod"))
	im.timing(&p, s.child("occurrenceTiming"))
	p.occasions(s.take("occurrenceDateTime"))
	in.parts = []part{p}
	im.add(s, in)
}

func (im *importer) nutritionOrder(s source) {
	// These hold for everything that is eaten, so each row has them.
	always := slices.Concat(labelled(s.element, "excludeFoodModifier", "Exclude: %s"), labelled(s.element, "allergyIntolerance", "Allergy or intolerance: %s"),
		labelled(s.element, "foodPreferenceModifier", "Preference: %s"), notes(s.element))
	add := func(name, fallback string, e element, p part) {
		for i, schedule := range many(e["schedule"]) {
			if timed := p; i == 0 {
				im.timing(&p, asElement(schedule))
			} else if im.timing(&timed, asElement(schedule)); timed.span != p.span || len(timed.words) > len(p.words) {
				p.words = append(p.words, blank("the source has several schedules, with different dates; say when this applies"))
				break
			}
		}
		label := s.label + ", " + strings.ToLower(fallback)
		im.add(s, instruction{label: label, name: name, fallback: fallback, parts: []part{p}, notes: always})
		im.rest(label, e)
	}
	rows := len(im.Rows)
	if diet := asElement(s.take("oralDiet")); diet != nil {
		p := worded(sentences(labelled(diet, "type", "%s")), diet.takeText("instruction"))
		for _, texture := range many(diet.take("texture")) {
			e := asElement(texture)
			p.words = slices.Concat(p.words, []string{strings.Join(slices.Concat(labelled(e, "modifier", "Texture: %s"), labelled(e, "foodType", "for: %s")), ", ")})
		}
		p.words = append(p.words, labelled(diet, "fluidConsistencyType", "Drinks: %s")...)
		for _, nutrient := range many(diet.take("nutrient")) {
			e := asElement(nutrient)
			p.words = append(p.words, blank("the source lists %s, %s; say if that is a limit or a target, and over what time", gist(e["modifier"]), cmp.Or(gist(e["amount"]), "with no amount")))
		}
		add("Diet", "Diet", diet, p)
	}
	for _, value := range many(s.take("supplement")) {
		e := asElement(value)
		add(cmp.Or(e.takeText("productName"), concept(e.take("type"))), "Supplement", e, worded(e.takeText("instruction")))
	}
	if feed := asElement(s.take("enteralFormula")); feed != nil {
		p := worded(feed.takeText("administrationInstruction"))
		p.words = slices.Concat(p.words, labelled(feed, "additiveType", "Additive: %s"), labelled(feed, "additiveProductName", "Additive: %s"), limit(feed, "maxVolumeToDeliver", "Maximum: %s"))
		for _, step := range many(feed["administration"]) {
			if schedule := asElement(step).take("schedule"); schedule != nil {
				feed["schedule"] = append(many(feed["schedule"]), schedule)
			}
		}
		add(cmp.Or(feed.takeText("baseFormulaProductName"), concept(feed.take("baseFormulaType"))), "Tube feed", feed, p)
	}
	if len(im.Rows) == rows {
		add("Diet", "Diet", nil, worded())
	}
}

// underWay are the statuses of an activity that is still to be done.
var underWay = []string{"not-started", "scheduled", "in-progress"}

func (im *importer) carePlan(s source) {
	activities, period := many(s.take("activity")), s.take("period")
	if activities == nil && s.text("description") != "" {
		p := worded(s.takeText("description"))
		im.period(&p, period)
		im.add(s, instruction{label: s.label, name: cmp.Or(s.takeText("title"), "Care plan"), fallback: "Care plan", parts: []part{p}, notes: notes(s.element)})
		return
	}
	always, rows := notes(element{"note": s.element["note"]}), len(im.Rows)
	for i, value := range activities {
		activity, label := asElement(value), fmt.Sprintf("%s, activity %d", s.label, i+1)
		d := asElement(activity.take("detail"))
		if d == nil {
			im.leaveOut("%s: it only refers to %s, which gives a row of its own if it is an active request in this file.", label, quote(gist(activity.take("reference"))))
			im.rest(label, activity)
			continue
		}
		m, _ := resolve(im.medicines, s, d.child("productReference"))
		product, code := cmp.Or(concept(d["productCodeableConcept"]), m.name, concept(d["productReference"])), concept(d["code"])
		if status := d.takeText("status"); !slices.Contains(underWay, status) {
			im.inactive(label, cmp.Or(product, code, d.text("description")), status)
			continue
		}
		in := instruction{label: label, name: cmp.Or(product, code), fallback: "Care plan", forbidden: d.takeFlag("doNotPerform"), notes: always}
		p := worded(d.takeText("description"), d.takeText("scheduledString"))
		switch hasProduct := d["productCodeableConcept"] != nil || d["productReference"] != nil; {
		case product != "":
			d.take("productCodeableConcept")
			d.take("productReference")
		case hasProduct:
			in.name = ""
		case d.take("code") == nil:
			in.name = cmp.Or(s.text("title"), "Care plan")
		}
		if m.modified {
			p.words = append(p.words, blankModified)
		}
		im.period(&p, d.take("scheduledPeriod"))
		if im.timing(&p, d.child("scheduledTiming")); p.span == (span{}) {
			im.period(&p, period)
		}
		in.parts = []part{p}
		im.add(s, in)
		im.rest(label, d)
		im.rest(label, activity)
	}
	if len(im.Rows) > rows {
		s.take("note")
	}
}
