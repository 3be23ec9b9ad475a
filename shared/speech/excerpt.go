package speech

import (
	"slices"
	"strings"

	"github.com/unsay/unsay/shared/record"
)

const (
	// maxChanged is the most sentences that count as a few.
	maxChanged = 3

	// changeWithin is how many words may pass before a listener has heard what changed.
	changeWithin = 45
)

// edit is a run of sentences that changed. One side may be empty.
type edit struct {
	was, is  string
	from, to int // the run's place among the new sentences
}

// excerpts says the few sentences of a long instruction that changed, old and new.
// It says nothing if more changed, or if a sentence alone might mislead.
func (c Correction) excerpts(wrong []Told, stop Line) Line {
	if len(wrong) != 1 || wrong[0].State != record.Active || c.Current.State != record.Active || c.Withheld {
		return Line{}
	}
	if !strings.ContainsAny(strings.TrimRight(c.Current.Text, ". \n"), ".!") { // one sentence, as most are
		return Line{}
	}
	was, is := sentences(wrong[0].Text), sentences(c.Current.Text)
	changes := edits(was, is)
	if moved(changes, was, is) {
		return Line{}
	}
	var said []Line
	late := func(e edit, lines ...Line) bool {
		return len(strings.Fields(Join(stop, Join(lines...)).Spoken))+len(strings.Fields(Spoken(e.opening()))) > changeWithin
	}
	for i, e := range withContext(changes, is) {
		recall := saidWords.Say(e.was)
		if wrong[0].Call {
			recall = capitalised(calledWords.Say(e.was))
		}
		switch {
		case e.was == "":
			said = append(said, partAdded.Say(e.is))
		case e.is == "":
			said = append(said, recall, partRemoved.Say())
		case len(changes) == 1 && late(e, partFirst.Say("")) && e.figure().Text != "":
			said = append(said, e.figure(), partFirst.Say(e.is), recall)
		case i == 0 && late(e, recall, partIsNow.Say("")):
			said = append(said, partFirst.Say(e.is), recall)
		default:
			said = append(said, recall, partIsNow.Say(e.is))
		}
	}
	return Join(said...)
}

// opening is the new words up to the first that differs, and one more for its unit.
func (e edit) opening() string {
	was, is := strings.Fields(e.was), strings.Fields(e.is)
	n := 0
	for n < len(was) && n < len(is) && was[n] == is[n] {
		n++
	}
	return strings.Join(is[:min(n+2, len(is))], " ")
}

// figure says which number changed, if nothing else did. It is no order, so it needs no context.
func (e edit) figure() Line {
	was, is := tokenise(e.was), tokenise(e.is)
	n := 0
	for n < len(was) && n < len(is) && was[n].key == is[n].key {
		n++
	}
	end := n
	if is.at(n + 1).unit() {
		end++
	}
	same := func(a, b token) bool { return a.key == b.key }
	if len(was) != len(is) || !was.at(n).quantity() || !is.at(n).quantity() || is[n].joined && is.at(n-1).key != "(" || is.at(n+1).joined && is.at(n+2).joined && is.at(n+2).kind == number ||
		was.at(end).unitName() != is.at(end).unitName() && end > n || !slices.EqualFunc(was[end+1:], is[end+1:], same) {
		return Line{}
	}
	return figureFirst.Say(scan{e.was, was}.span(n, end), scan{e.is, is}.span(n, end))
}

// withContext widens each edit to the sentences that it cannot be heard without. It
// returns nothing if two edits would then meet.
func withContext(changes []edit, is []string) []edit {
	floor := 0
	for n := range changes {
		e := &changes[n]
		from, to := e.from, e.to
		// Either wording may lean, so each is followed back and forth.
		for _, run := range []string{e.was, e.is} {
			if own := sentences(run); len(own) > 0 {
				from, to = min(from, contextStart(is, e.from, read(own[0]))), max(to, contextEnd(is, e.to, read(own[len(own)-1])))
			}
		}
		if from < floor || n+1 < len(changes) && to > changes[n+1].from {
			return nil
		}
		around := func(run string) string {
			parts := []string{strings.TrimSpace(strings.Join(is[from:e.from], "")), run, strings.TrimSpace(strings.Join(is[e.to:to], ""))}
			return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")
		}
		e.was, e.is, floor = around(e.was), around(e.is), to
	}
	return changes
}

// edits returns the runs of sentences that differ, if they are few among many.
func edits(was, is []string) (all []edit) {
	most := max(len(was), len(is))
	if min(len(was), len(is)) < 3 || most == 3 && len(strings.Fields(strings.Join(is, " "))) < 30 {
		return nil
	}
	budget, total := min(maxChanged, most/2), len(is)
	for len(was)+len(is) > 0 {
		if len(was) > 0 && len(is) > 0 && SameWords(was[0], is[0]) {
			was, is = was[1:], is[1:]
			continue
		}
		gone, added, ok := rejoin(was, is, budget)
		if !ok {
			return nil
		}
		budget -= max(gone, added)
		all = append(all, edit{strings.TrimSpace(strings.Join(was[:gone], "")), strings.TrimSpace(strings.Join(is[:added], "")), total - len(is), total - len(is) + added})
		was, is = was[gone:], is[added:]
	}
	return all
}

// rejoin returns how few sentences each side must skip to agree again, or to end.
func rejoin(was, is []string, budget int) (gone, added int, ok bool) {
	if budget > 0 && len(was) == len(is) && slices.EqualFunc(was[1:], is[1:], SameWords) {
		return 1, 1, true
	}
	for sum := 1; sum <= 2*budget; sum++ {
		for gone = max(0, sum-budget); gone <= min(sum, budget, len(was)); gone++ {
			added = sum - gone
			if gone == len(was) && added == len(is) || gone < len(was) && added < len(is) && SameWords(was[gone], is[added]) {
				return gone, added, true
			}
		}
	}
	return 0, 0, false
}

// moved reports whether a sentence of was stands elsewhere in is, where "taken out" would be untrue.
func moved(edits []edit, was, is []string) bool {
	if len(edits) == 1 && len(was) == len(is) && edits[0].to == edits[0].from+1 {
		return false
	}
	holds := func(run string, others []string) bool {
		return slices.ContainsFunc(sentences(run), func(s string) bool {
			return slices.ContainsFunc(others, func(other string) bool { return SameWords(s, other) })
		})
	}
	return slices.ContainsFunc(edits, func(e edit) bool { return holds(e.was, is) || holds(e.is, was) })
}

// sentences splits prose wherever a sentence may end, leaving each the space after it.
// It returns nothing for a list, or a text with a colon or a heading.
func sentences(text string) (all []string) {
	s := scan{text, tokenise(text)}
	if rows := s.rows(); slices.ContainsFunc(rows, func(r row) bool { return r.marker != "" }) {
		return nil
	}
	first := 0
	for i, t := range s.tokens {
		next := s.at(i + 1)
		if t.is(":", "：") && !s.clock(i-1) || next.breaks > 0 && !s.endsSentence(i) {
			return nil
		}
		if next.kind != noToken && !s.endsSentence(i) {
			continue
		}
		if s.part(first, i).heading() {
			return nil
		}
		end := len(text)
		if next.kind != noToken {
			end = next.start
		}
		all, first = append(all, text[s.tokens[first].start:end]), i+1
	}
	return all
}

// heading reports whether a sentence may govern those after it, or number them.
func (s scan) heading() bool {
	n := len(s.tokens)
	if n == 0 {
		return false
	}
	whole := s.span(0, n-1)
	return s.at(n-1).key == "?" || s.pointsAhead() || n <= 2 && (s.at(0).kind == number || len(s.at(0).key) == 1) ||
		n <= 5 && (isCapitals(whole) || s.negation(n-2) || s.at(n-2).is("precautions", "restrictions", "signs", "allowed")) ||
		s.at(0).is("what", "when", "how") && s.at(1).is("to", "not") || s.at(0).is("things") ||
		s.at(0).kind == number && s.at(1).key == ")" || s.at(0).key == "-" || s.at(0).key == "(" && s.at(2).key == ")"
}
