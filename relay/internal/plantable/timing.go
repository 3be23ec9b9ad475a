package plantable

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/record"
)

const numberWords = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen"

var (
	length   = regexp.MustCompile(`(?i)(?:\bfor|\bx|×)\s*(?:the next |another |a further )?(\d{1,4}|an?|` + numberWords + `)[\s-]*(?:more )?(day|week|month)s?\b`)
	month    = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`
	dayNamed = regexp.MustCompile(`(?i)\b(?:\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|(?:` + month + `\.? \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? (?:of )?` + month + `)(?:,? \d{4})?)\b`)
	dayParts = regexp.MustCompile(`[1-9]\d*|` + month)
)

// moment is a start or an end. One that the source does not give is zero.
type moment struct {
	at   time.Time // for an end, the first instant after it
	text string    // for a date cell
}

func (m moment) given() bool { return m.text != "" }
func (m moment) bare() bool  { return len(m.text) == len(time.DateOnly) }

// String is the day as the source has it.
func (m moment) String() string {
	day, _ := time.Parse(time.DateOnly, m.text[:len(time.DateOnly)])
	return day.Format("2 Jan 2006")
}

type span struct{ start, end moment }

func (s span) holds(t time.Time) bool {
	return (!s.start.given() || !t.Before(s.start.at)) && (!s.end.given() || t.Before(s.end.at))
}

// part is a dosage, or all of an instruction that has no dosages.
type part struct {
	words []string
	said  string // the source's own wording, among words
	span
	sequence string
	recurs   bool // at set times of the day or the week
}

func (im *importer) moment(text string, isEnd bool) (moment, bool) {
	if day, err := time.ParseInLocation(time.DateOnly, text, im.zone); err == nil {
		if isEnd {
			day = day.AddDate(0, 0, 1) // FHIR includes the last day
		}
		return moment{day, text}, true
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return moment{}, text == ""
	}
	if isEnd && t.Minute() == 59 { // so that 23:59:59 meets the midnight after it
		return moment{t.Truncate(time.Minute).Add(time.Minute), t.Format(time.RFC3339)}, true
	}
	return moment{t, t.Format(time.RFC3339)}, true
}

// period dates p by a FHIR Period, if there is one.
func (im *importer) period(p *part, value any) {
	if value == nil {
		return
	}
	e := asElement(value)
	start, startOK := im.moment(e.text("start"), false)
	end, endOK := im.moment(e.text("end"), true)
	if !startOK || !endOK || !start.given() && !end.given() || start.given() && end.given() && !end.at.After(start.at) {
		p.words = append(p.words, blank("the source's dates cannot be used (%s); give from and until", gist(value)))
		return
	}
	p.span = span{start, end}
}

// timing takes from a FHIR Timing what places p in time. How often is for the words to say.
func (im *importer) timing(p *part, timing element) {
	repeat := timing.child("repeat")
	im.period(p, repeat.take("boundsPeriod"))
	p.occasions(timing.take("event"))
	for _, member := range []string{"boundsDuration", "boundsRange"} {
		value := repeat.take(member)
		if coded, said := lengths("for "+quantity(value)), lengths(p.said); value != nil && (len(coded) != 1 || !slices.ContainsFunc(said, func(l course) bool { return l.fits(coded[0].least) })) {
			p.words = append(p.words, blank("the source limits this to %s, which its words do not say; say when to stop", gist(value)))
		}
	}
}

// occasions asks about single dates, which are not a time through which words apply.
func (p *part) occasions(value any) {
	if value != nil {
		p.words = append(p.words, blank("the source sets this for %s; say when, and give until", gist(value)))
	}
}

// course is a length of time that words name, in days.
type course struct {
	words       string
	least, most int
}

func (c course) fits(days int) bool { return days >= c.least && days <= c.most }

func lengths(text string) (all []course) {
	for _, m := range length.FindAllStringSubmatch(strings.ToLower(text), record.MaxStages) {
		n, err := strconv.Atoi(m[1])
		if err != nil {
			n = max(1, 1+slices.Index(strings.Split(numberWords, "|"), m[1]))
		}
		days := map[string][2]int{"day": {1, 1}, "week": {7, 7}, "month": {28, 31}}[m[2]]
		all = append(all, course{m[0], n * days[0], n * days[1]})
	}
	return all
}

// disagreements asks about each length or day in p's words that its dates contradict.
func (p part) disagreements() (blanks []string) {
	if said := lengths(p.said); said != nil && p.start.given() && p.end.given() {
		whole := course{}
		for _, c := range said { // "for 3 days, then one for 4 days"
			whole.least, whole.most = whole.least+c.least, whole.most+c.most
		}
		days := p.end.at.Sub(p.start.at).Hours() / 24
		near, begun := int(math.Round(days)), int(math.Ceil(days-0.05)) // the clocks may change
		if !slices.ContainsFunc(append(said, whole), func(c course) bool { return c.fits(near) || c.fits(begun) }) {
			blanks = append(blanks, blank("the words say %s, but the dates run for %d, from %v to %v; make them agree", said[0].words, begun, p.start, p.end))
		}
	}
	if p.span != (span{}) {
		for _, day := range dayNamed.FindAllString(p.said, record.MaxStages) {
			if !p.start.isCalled(day) && !p.end.isCalled(day) {
				blanks = append(blanks, blank("the words name %s, which is not the source's start or end date; make them agree", day))
			}
		}
	}
	return blanks
}

// isCalled reports whether a day in words may be m's, in whatever order it is written.
func (m moment) isCalled(words string) bool {
	if !m.given() {
		return false
	}
	day, _ := time.Parse(time.DateOnly, m.text[:len(time.DateOnly)])
	parts := dayParts.FindAllString(strings.ToLower(words), -1)
	for i, part := range parts {
		if part[0] > '9' {
			parts[i] = part[:3]
		}
	}
	return slices.ContainsFunc([]string{"2006 1 2", "2 1 2006", "1 2 2006", "2 Jan 2006", "Jan 2 2006", "2 Jan", "Jan 2"}, func(layout string) bool {
		return strings.EqualFold(day.Format(layout), strings.Join(parts, " "))
	})
}

// stage is one row of an instruction.
type stage struct {
	words       []string
	from, until string
}

// stages divides time at each start and end, and gives each stretch the parts that apply in it.
func (im *importer) stages(in instruction) (all []stage) {
	parts := in.parts
	if len(parts) > record.MaxStages {
		return []stage{{words: []string{blank("the source has %d dosages, too many to place; write them", len(parts))}}}
	}
	for i := range parts {
		parts[i].endAtNextStep(parts)
		parts[i].words = append(parts[i].words, parts[i].disagreements()...)
	}
	cuts, last := stretches(parts)
	over := last.given() && !im.Now.Before(last.at)
	for i, cut := range cuts {
		st := stage{from: cut.text, words: together(parts, cut.at)}
		if i+1 < len(cuts) && !over && !im.Now.Before(cuts[i+1].at) {
			if st.words != nil {
				im.leaveOut("%s: what applied before %v is over: %s.", in.label, cuts[i+1], quote(sentences(st.words)))
			}
			continue
		}
		switch {
		case st.words != nil:
		case i > 0:
			st.words = []string{blank("the source has nothing from %v until the next step, on %v; say what to do, or move a date", cut, cuts[i+1])}
		case over:
			continue
		default:
			st.words = []string{blank("this does not start until %v; say what to do before then", cuts[1])}
		}
		all = append(all, st)
	}
	final := &all[len(all)-1]
	if final.until = last.text; over {
		final.words = append(final.words, blank("the source is marked active, but its dates ended on %v; give new dates or leave it out", last))
	}
	return all
}

// endAtNextStep ends a dosage that has only a start when the next in its sequence starts.
func (p *part) endAtNextStep(parts []part) {
	if !p.start.given() || p.end.given() || p.sequence == "" {
		return
	}
	for _, next := range parts {
		if next.sequence != "" && next.sequence != p.sequence && !p.recurs && next.start.at.After(p.start.at) && (!p.end.given() || next.start.at.Before(p.end.at)) {
			if p.end = next.start; p.end.bare() {
				p.end.text = p.end.at.AddDate(0, 0, -1).Format(time.DateOnly)
			}
		}
	}
}

// stretches returns their starts, of which the first is zero, and the end of them all if they have one.
func stretches(parts []part) (cuts []moment, last moment) {
	last = slices.MaxFunc(parts, func(a, b part) int { return a.end.at.Compare(b.end.at) }).end
	if slices.ContainsFunc(parts, func(p part) bool { return !p.end.given() }) {
		last = moment{}
	}
	cuts = []moment{{}}
	for _, p := range parts {
		if p.start.given() {
			cuts = append(cuts, p.start)
		}
	}
	for _, p := range parts {
		if p.end.given() && (!last.given() || p.end.at.Before(last.at)) {
			layout := time.RFC3339
			if p.end.bare() {
				layout = time.DateOnly
			}
			cuts = append(cuts, moment{p.end.at, p.end.at.Format(layout)})
		}
	}
	slices.SortStableFunc(cuts[1:], func(a, b moment) int { return a.at.Compare(b.at) })
	return slices.CompactFunc(cuts, func(a, b moment) bool { return a.given() == b.given() && a.at.Equal(b.at) }), last
}

// together returns the words of the parts that apply at a time, and asks if they may be meant one after another.
func together(parts []part, at time.Time) (words []string) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !p.holds(at) })
	slices.SortStableFunc(parts, func(a, b part) int {
		return cmp.Or(cmp.Compare(len(a.sequence), len(b.sequence)), cmp.Compare(a.sequence, b.sequence))
	})
	for i, p := range parts {
		if i > 0 {
			before := parts[i-1]
			steps := before.sequence != p.sequence && (!before.recurs || !p.recurs)
			if staggered := before.start.given() && p.start.given() && !before.start.at.Equal(p.start.at); staggered && (steps || p.sequence == "") {
				words = append(words, blank("the source's dates overlap here; keep one dosage, or say that both apply"))
			} else if steps && before.sequence != "" {
				words = append(words, blank("the source numbers what follows as a later step, with no date of its own; say when it starts, or that both apply"))
			}
		}
		words = append(words, p.words...)
	}
	return words
}
