package speech

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// spell writes out a run of tokens that is said as one clause.
func (s scan) spell() string {
	if len(s.tokens) == 0 {
		return ""
	}
	out := make([]byte, 0, len(s.span(0, len(s.tokens)-1))+32)
	apart := false  // the words before were rewritten, so the next must not touch them
	spaced := false // a space came before something that is not said
	for i := 0; i < len(s.tokens); i++ {
		t := s.tokens[i]
		words, last := s.rewrite(i)
		rewritten := last >= i
		if !rewritten {
			words, last = t.text, i
		}
		first, _ := utf8.DecodeRuneInString(words)
		previous, _ := utf8.DecodeLastRune(out)
		switch {
		case len(out) == 0 || words == "":
		case rewritten && first == ',':
			if strings.ContainsRune(",.:;", previous) {
				words, spaced = words[1:], true
			}
		case strings.Contains(s.gap(i), "\t") && !s.punctuated(i-1) && s.splitsCells(i) && !unfinished[s.at(i-1).key],
			s.soundsLikeTens(i):
			out = append(out, ", "...)
		case !t.joined || spaced && t.kind != symbol || (rewritten || apart) && (alphanumeric(first) || first == '(') && (alphanumeric(previous) || strings.ContainsRune(",)", previous)):
			out = append(out, ' ')
		}
		spaced = words == "" && (spaced || !t.joined)
		out, apart, i = append(out, words...), rewritten, last
	}
	return string(out)
}

func alphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// splitsCells reports whether a tab before the token at i changes the meaning if it is not heard.
func (s scan) splitsCells(i int) bool {
	return s.negation(i-1) || s.at(i-1).quantity() && s.at(i).quantity()
}

// soundsLikeTens reports whether the count before the strength at i could join it: "eight 5 mg" is nearly "eighty-five mg".
func (s scan) soundsLikeTens(i int) bool {
	t := s.tokens[i]
	return t.kind == number && (len(t.text) == 1 || t.text[1] == '.') && s.at(i-1).is("four", "six", "seven", "eight", "nine") && s.at(i+1).doseUnit()
}

// asWritten is the last token of a rewriting that does not apply.
const asWritten = -1

// rewrite returns what is said for the tokens from i to last.
func (s scan) rewrite(i int) (words string, last int) {
	t := s.tokens[i]
	if t.kind == word {
		return s.rewriteWord(i)
	}
	if last = s.telephone(i); last >= 0 {
		return s.digitByDigit(i, last)
	}
	if t.kind == number {
		return s.rewriteNumber(i)
	}
	return s.rewriteSymbol(i)
}

func (s scan) digitByDigit(first, last int) (string, int) {
	groups := strings.FieldsFunc(s.span(first, last), func(r rune) bool { return r < '0' || r > '9' })
	for i, group := range groups {
		groups[i] = strings.Join(strings.Split(group, ""), " ")
	}
	words := strings.Join(groups, ", ")
	if s.tokens[first].key == "+" {
		words = "plus " + words
	}
	if span := s.span(first, last); s.at(last+1).key == ")" && strings.Count(span, "(") > strings.Count(span, ")") {
		last++
	}
	if s.at(last + 1).quantity() {
		words += ","
	}
	return words, last
}

func (s scan) rewriteNumber(i int) (string, int) {
	t, next := s.tokens[i], s.at(i+1)
	hour, minutes, dotted := strings.Cut(t.text, ".")
	switch {
	case s.clock(i) && s.at(i+2).text == "00" && s.at(i+3).key != ":":
		hour = strings.TrimPrefix(hour, "0")
		value, _ := t.value()
		switch {
		case s.meridiem(i+3) > 0 || s.at(i+3).is("noon", "midnight") || s.at(i+3).unit() && s.at(i+3).unitName() != "hour":
			return hour, i + 2
		case s.at(i+3).unitName() == "hour":
			return hour + " hundred", i + 2
		case value > 12 || value == 0:
			return t.text + " hundred hours", i + 2
		case t.text[0] == '0':
			return hour + " o’clock in the morning", i + 2
		}
		return hour + " o’clock", i + 2
	case s.allHours(i):
		return "24 hours a day, 7 days a week", i + 2
	case dotted && len(hour) <= 2 && len(minutes) == 2 && s.meridiem(i+1) > 0:
		return strings.TrimSuffix(hour+":"+minutes, ":00"), i
	case next.kind == number && !dotted && len(t.text) <= 3 && strings.HasPrefix(next.text, "0") && len(next.text) == 3 && isDigit(next.text[1]):
		return t.text + "," + next.text, i + 1 // "10 000"
	case next.kind == number && !next.joined && s.at(i+2).doseUnit() && (s.labelled(i) || s.at(i+3).doseUnit()):
		return t.text + ",", i // "2 200mg tablets"
	case next.is("·", "∙", "⋅", "•", "٫", "．") && s.tight(i+1) && s.at(i+2).kind == number:
		return t.text + "." + s.tokens[i+2].text, i + 2
	case strings.Contains(t.text, ",") && !thousands(t.text) && next.doseUnit():
		return strings.ReplaceAll(t.text, ",", " comma "), i
	}
	return "", asWritten
}

func (s scan) rewriteSymbol(i int) (string, int) {
	t, before, after := s.tokens[i], s.at(i-1), s.at(i+1)
	if f, ok := fractions[t.key]; ok {
		name := fractionName(f[0], f[1])
		switch {
		case s.doubtfulFraction(i):
			return "", asWritten
		case before.kind == number:
			return "and " + name, i
		case before.key == "and":
		case before.is("a", "an", "the", "your", "other", "each"):
			return bare(name), i
		case after.kind == word && after.unit():
			return share(name, after.unitName()), i + 1
		case name == "a half":
			return "half", i
		case after.is("a", "an", "the", "your"):
			return name + " of", i
		}
		return name, i
	}
	if last := s.tag(i); last > 0 {
		if last <= i+3 && s.part(i, last).mentions("br", "p", "li") {
			return ",", last
		} else if last <= i+3 && s.part(i, last).mentions("b", "i", "u", "em", "strong") {
			return "", last
		}
		return s.span(i, last), last
	}
	if last := s.blank(i); last >= 0 { // published before blanks were refused
		if t.is("[", "{", "<", "(", "«", "@") && last > i+1 {
			return s.span(i, last), last
		}
		return unsaidBlank, last
	}
	if meaning, last := s.comparison(i); meaning == "to" {
		return "arrow", last
	} else if meaning != "" {
		return meaning, last
	}
	switch t.key {
	case "-", "~":
		return s.rewriteDash(i)
	case ".", "·", "∙", "⋅":
		if after.kind == number && after.joined && (!t.joined || i == 0 || before.is("(", "-", "<", ">")) {
			return "0." + after.text, i + 1
		} else if t.key != "." {
			return ",", i
		}
	case ",":
		if !t.joined && after.joined && s.dose(i+1) {
			return "comma", i
		}
	case "/":
		if s.per(i) {
			return "per", i
		} else if before.key == "and" && after.key == "or" {
			return "", i
		} else if s.weekday(i-1) != "" && s.weekday(i+1) != "" {
			return ",", i
		}
	case "°", "º", "˚":
		degrees := plural(before.text, "degree")
		if scale := map[string]string{"c": " Celsius", "f": " Fahrenheit"}[after.key]; scale != "" {
			return degrees + scale, i + 1
		}
		return degrees, i
	case "%":
		return "percent", i
	case "&":
		return "and", i
	case "×":
		return s.times(i), i
	case "+":
		if after.slash() && s.at(i+2).key == "-" {
			return "plus or minus", i + 2
		}
	case "|":
		return ",", i
	case "®", "™":
		return "", i
	case "*", "_", "#":
		last := s.runOf(i)
		if t.key == "#" && after.kind == number && after.joined {
			return "number", i
		} else if t.key == "#" && i > 0 || t.key == "*" && last == i && before.quantity() && after.quantity() {
			break
		}
		return "", last
	case "ʼ":
		return "’", i
	case "²", "³":
		if s.power(i) {
			return map[string]string{"²": "squared", "³": "cubed"}[t.key], i
		}
	}
	if r, _ := utf8.DecodeRuneInString(t.text); !sayable(r) {
		return unsaidSymbol, i
	}
	return "", asWritten
}

func (s scan) rewriteDash(i int) (string, int) {
	t, before, after := s.tokens[i], s.at(i-1), s.at(i+1)
	switch reading := s.dash(i); {
	case reading == rangeDash:
		return "to", i
	case s.weekday(i-1) != "" && s.weekday(i+1) != "":
		if s.at(i-2).key == "-" && s.weekday(i-3) != "" || s.at(i+2).key == "-" && s.weekday(i+3) != "" {
			return ",", i // "Mon-Wed-Fri"
		}
		return "to", i
	case t.key == "~":
		if after.quantity() && !before.quantity() {
			return "about", i
		}
	case reading == minusDash, reading == minusOrPause && (after.joined || t.text == "−"):
		return "minus", i
	case t.joined && before.kind == word && len(before.key) <= 2 && before.text != before.key && !s.negation(i-1) && after.is("", ".", ",", ")"): // "K-"
		return "minus", i
	case reading >= rangeOrPause:
		return "dash", i
	case before.kind == number && s.tight(i) && unitNames[after.key] != "": // "a 5-mg tablet"
		return "", i
	case reading == pauseDash && i > 0, s.negation(i-1) && !t.joined && s.at(i-2).is(":", "-"):
		return ",", i
	case t.text != "-" && before.quantity() && after.quantity():
		return "dash", i
	case t.text != "-" && s.hyphen(i) && t.text != "—":
		return "-", i
	}
	return "", asWritten
}

// per reports whether the slash at i makes a rate: "mg/kg", "3 times/day", "5 mg/5 mL".
func (ts tokens) per(i int) bool {
	before, after := ts.at(i-1), ts.at(i+1)
	if after.kind == number {
		return before.doseUnit() && before.unitName() != "millilitre" && ts.at(i+2).unitName() == "millilitre" || before.unit() && ts.at(i+2).unitName() == "hour" && before.unitName() != "hour"
	}
	counted := before.quantity() || before.is("x", "×", "once", "twice") || before.kind == word && ts.at(i-2).quantity()
	return after.kind == word && (after.unit() || after.is("d", "m")) && (!strings.HasSuffix(after.key, "s") || unitNames[after.key] != "") &&
		(unitNames[before.key] != "" && !before.is("tab", "tabs", "cap", "caps") || counted && (!after.doseUnit() || !before.doseUnit() || after.is("ml", "l")))
}

// times is what the "x" at i stands for.
func (ts tokens) times(i int) string {
	if !ts.at(i-1).quantity() && ts.at(i+1).quantity() && slices.Contains([]string{"day", "d", "week", "month", "night"}, ts.at(i+2).unitName()) {
		return "for"
	}
	return "times"
}

// power reports whether the token at i is the ² or ³ of a length.
func (ts tokens) power(i int) bool { return ts.at(i).joined && ts.at(i-1).is("m", "cm", "mm") }

// runOf returns the last of the like tokens that touch, from i.
func (ts tokens) runOf(i int) int {
	for ts.at(i+1).joined && ts.at(i+1).key == ts[i].key {
		i++
	}
	return i
}

var (
	// sureUnits are no word, name or initials, so they need no number before them.
	sureUnits = setOf("mg mcg μg ml mL mls kg mmol tsp tbsp lbs hrs mins")
	phrases   = map[string]string{"mmhg": "millimetres of mercury", "bpm": "beats per minute", "approx": "approximately", "appt": "appointment"}
	sided     = setOf("leg arm knee hip foot hand side eye ear shoulder ankle wrist elbow")
)

func (s scan) rewriteWord(i int) (words string, last int) {
	t, before, after := s.tokens[i], s.at(i-1), s.at(i+1)
	words, last = phrases[t.key], i
	switch {
	case words != "":
	case t.key == "m" && after.key == "²":
		return "square metre", i + 1
	case t.key == "fl" && (after.key == "oz" || after.key == "." && s.at(i+2).key == "oz"):
		words, last = plural(before.text, "fluid ounce"), i+1+strings.Count(after.key, ".")
	case t.key == "mm" && after.key == "hg":
		words, last = phrases["mmhg"], i+1
	case after.key == "." && s.tight(i+1) && (t.key == "e" && s.at(i+2).key == "g" || t.key == "i" && s.at(i+2).key == "e"):
		words, last = map[string]string{"e": "for example", "i": "that is"}[t.key], i+2
		if s.at(i+3).key == "." {
			return words, i + 3
		}
	case t.key == "x" && s.multiplies(i):
		return s.times(i), i
	case after.key == "(" && s.tight(i+1) && s.at(i+2).key == "s" && s.at(i+3).key == ")":
		name := t.text
		if unitNames[t.key] != "" {
			name = unitNames[t.key]
		}
		return plural(before.text, name), i + 3
	case (t.text == "IT" || t.text == "US") && before.kind == word && len(before.text) > 1 && isCapitals(before.text):
		return t.key, i // or it is spelled out
	case t.text == "IV" && (s.dose(i-2) || after.is("antibiotics", "line", "fluids", "drip")):
		return "I V", i // or it is "four"
	default:
		if words = s.unitWords(i); words == "" {
			words = s.calendarWord(i)
		}
	}
	if words == "" {
		return "", asWritten
	}
	if next := s.at(last + 2); s.at(last+1).key == "." && s.at(last+1).joined && next.breaks == 0 &&
		(next.is(",", "-", "/") || next.kind == word && next.text == next.key && !next.joined || next.quantity() && unitNames[t.key] == "") {
		last++ // the point of an abbreviation, which would be heard as the end of the sentence
	}
	return words, last
}

// multiplies reports whether the "x" at i is a sign, and not a letter.
func (ts tokens) multiplies(i int) bool {
	before, after := ts.at(i-1), ts.at(i+1)
	return (before.kind == number || after.kind == number) && after.key != "-" && !after.is("ray", "rays") && !before.is("factor", "fragile")
}

func (s scan) unitWords(i int) string {
	t, before, after := s.tokens[i], s.at(i-1), s.at(i+1)
	name := unitNames[t.key]
	if name == "" {
		if t.text == "m" && before.kind == number && s.mentions("walk", "walking", "swim", "run", "distance") {
			return plural(before.text, "metre")
		}
		return ""
	}
	if before.key == "-" && s.tight(i-1) {
		before = s.at(i - 2)
	}
	switch {
	case before.slash() && s.per(i-1), before.key == "per", before.is("a", "an", "every") && (sureUnits[t.text] || t.is("hr", "wk")):
		return name
	case !before.quantity() && !sureUnits[t.text] || s.doubtfulUnit(i):
		return ""
	case after.key == "." && s.tight(i+1) && s.at(i+2).kind == word && len(t.key) == 1: // "h.s."
		return ""
	case s.at(i-2).key == "-" && s.at(i-3).kind == word && s.tight(i-2) && before.kind == word: // "twenty-one"
		return plural("", name)
	}
	return plural(before.text, name)
}

// doubtfulUnit reports whether the letters at i may be something else than their unit.
func (s scan) doubtfulUnit(i int) bool {
	t, after := s.tokens[i], s.at(i+1)
	switch t.key {
	case "u":
		return s.startsCompound(i)
	case "ng":
		return after.is("tube", "tubes", "feed", "feeds") || t.text == "NG" && !t.joined
	case "l":
		return sided[after.key] || after.kind == number && after.joined || after.key == "-" && after.joined && s.at(i+2).kind == word || s.labelled(i-1) || after.slash() && s.at(i+2).key == "r"
	case "g", "h":
		return t.text != t.key && (s.labelled(i-1) || after.is("needle", "needles", "lancet", "lancets", "cannula") || t.joined) || s.at(i-2).is("ward", "room", "bay", "flat")
	case "cap", "caps":
		return after.is("of", "full", "ful")
	case "min":
		return after.quantity() || after.key == "." && s.at(i+2).kind == number // a minimum
	}
	return false
}

func (ts tokens) mentions(keys ...string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.is(keys...) })
}

var calendar = func() map[string]string {
	names := map[string]string{"tues": "Tuesday", "weds": "Wednesday", "thur": "Thursday", "thurs": "Thursday", "sept": "September"}
	for d := range time.Weekday(7) {
		names[strings.ToLower(d.String()[:3])], names[strings.ToLower(d.String())] = d.String(), d.String()
	}
	for m := time.January; m <= time.December; m++ {
		names[strings.ToLower(m.String()[:3])] = m.String()
	}
	delete(names, "may")
	return names
}()

// weekday is the day that the token at i could name.
func (ts tokens) weekday(i int) string {
	if ts.at(i).key == "." {
		i--
	}
	if name := calendar[ts.at(i).key]; strings.HasSuffix(name, "day") {
		return name
	}
	return ""
}

// calendarWord writes out a day or a month, unless it may be the sun, or Jan the nurse.
func (s scan) calendarWord(i int) string {
	t, before, after := s.tokens[i], s.at(i-1), s.at(i+1)
	name := calendar[t.key]
	if name == "" || len(name) == len(t.key) {
		return ""
	}
	if s.weekday(i) == "" {
		if before.kind == number || before.is("st", "nd", "rd", "th") || after.kind == number && !s.at(i+2).unit() && s.telephone(i+1) < 0 {
			return name
		}
		return ""
	}
	listed := func(by int) bool {
		j := i + by
		for n := 0; n < 2 && s.at(j).is(",", "/", "-", "&", "+", "and", "or", "to", "through"); n++ {
			j += by
		}
		return s.at(j).kind == word && s.weekday(j) != "" || s.at(j).key == "." && by < 0 && j < i-1 && s.weekday(j) != ""
	}
	capital := t.text != t.key
	if !t.is("sat", "sun", "wed", "mon") || listed(-1) || listed(1) || capital && (t.is("wed", "mon") ||
		before.is("on", "every", "each", "until", "till", "next", "from", "by", "this", "last", "except") && !isCapitals(t.text) || after.kind == number && !s.at(i+2).unit() || s.dose(i+1) ||
		after.key == ":" && s.at(i+2).quantity() || s.dose(i-2)) || t.is("wed", "mon") && before.is("on", "every", "each") {
		return name
	}
	return ""
}
