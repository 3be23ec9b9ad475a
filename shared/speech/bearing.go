package speech

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// status is a weight-bearing status, by its spoken name.
type status string

const (
	nonBearing      status = "non-weight-bearing"
	toeTouch        status = "toe-touch weight-bearing"
	touchDown       status = "touch weight-bearing"
	partial         status = "partial weight-bearing"
	limited         status = "limited weightbearing"
	asTolerated     status = "weight-bearing as tolerated"
	fullAsTolerated status = "full weight-bearing as tolerated"
	full            status = "full weight-bearing"
	unrestricted    status = "unrestricted weightbearing"
)

// bearing is a text that says nothing but how much weight one leg may take.
// Its phrases are ready to be spoken, and empty where the author gave none.
type bearing struct {
	status status
	amount amount
	leg    string // "your left leg"
	aid    string // "a frame"
}

type amount struct {
	phrase  string // "half your body weight"
	ceiling bool   // the author wrote "no more than", or the like
	slight  bool   // so little that the text is mostly a restriction
}

// maxBearingText is more bytes than the grammar's longest text needs.
const maxBearingText = 300

// parseBearing accepts only a text that is wholly of the form
//
//	text = status { [ "," | ":" | " - " ] ( part | "(" part ")" ) } [ "." ]
//	part = amount | leg | aid        each at most once
//
// Any other word may negate, delay or qualify the status, so it fails the parse.
func parseBearing(text string) (bearing, bool) {
	if len(text) > maxBearingText || strings.ContainsFunc(text, unexpected) {
		return bearing{}, false
	}
	p := parser{tokens: tokenise(text)}
	if p.at(len(p.tokens)-1).key == "." {
		p.tokens = p.tokens[:len(p.tokens)-1]
	}
	b := bearing{status: p.status()}
	if b.status == "" {
		return bearing{}, false
	}
	for p.next < len(p.tokens) {
		p.separator()
		bracket := p.take("(")
		if !p.part(&b) || bracket && !p.take(")") {
			return bearing{}, false
		}
	}
	if b.amount.phrase == "" {
		return b, !slices.ContainsFunc(p.tokens, func(t token) bool { return t.key == "pwb" }) // some hospitals mean "protected" by it
	}
	return b, b.status == partial || b.status == limited
}

// unexpected is true of characters that could hide a word or pass for a letter.
func unexpected(r rune) bool {
	return r >= utf8.RuneSelf && !strings.ContainsRune("\u00a0\u202f\u2010\u2011\u2013\u2014", r)
}

// parser reads tokens from the left. A rule that fails may leave next anywhere;
// part winds it back.
type parser struct {
	tokens
	next int
}

// pick consumes and returns the first of phrases that comes next, or "".
func (p *parser) pick(phrases ...string) string {
	for _, phrase := range phrases {
		if n := p.match(p.next, phrase); n > 0 {
			p.next += n
			return phrase
		}
	}
	return ""
}

func (p *parser) take(phrases ...string) bool { return p.pick(phrases...) != "" }

// separator takes a dash only with space after it: "-50%" is not an amount.
func (p *parser) separator() {
	if !p.take(",", ":") && !p.at(p.next+1).joined {
		p.take("-")
	}
}

func (p *parser) part(b *bearing) bool {
	start := p.next
	if a := p.amount(); a.phrase != "" && b.amount.phrase == "" {
		b.amount = a
		return true
	}
	p.next = start
	if leg := p.leg(); leg != "" && b.leg == "" {
		b.leg = leg
		return true
	}
	p.next = start
	if aid := p.aid(); aid != "" && b.aid == "" {
		b.aid = aid
		return true
	}
	return false
}

func (p *parser) status() status {
	p.take("weight bearing status :", "weightbearing status :", "wb status :")
	if p.take("strict", "strictly") {
		if p.status() != nonBearing {
			return ""
		}
		return nonBearing
	}
	p.take("remain", "continue")
	s := abbreviatedStatus(p.at(p.next).key)
	if s == "" && p.take("nonweight bearing", "nonweight bear") {
		return nonBearing
	}
	if s != "" {
		p.next++
	} else {
		s = p.degree()
		if p.hyphen(p.next) {
			p.next++
		}
		if !p.take("weight bearing", "weightbearing", "weight bear", "weightbear", "wb") {
			return ""
		}
	}
	switch {
	case s == "" && p.take("as tolerated", "as tol", "to tolerance"):
		return asTolerated
	case s == full && p.take("as tolerated", "as tol", "to tolerance"):
		return fullAsTolerated
	}
	return s
}

func abbreviatedStatus(key string) status {
	switch key {
	case "nwb", "nonweightbearing":
		return nonBearing
	case "ttwb":
		return toeTouch
	case "tdwb":
		return touchDown
	case "pwb":
		return partial
	case "wbat":
		return asTolerated
	case "fwbat":
		return fullAsTolerated
	case "fwb":
		return full
	}
	return ""
}

func (p *parser) degree() status {
	switch {
	case p.take("non"):
		return nonBearing
	case p.take("toe touch", "toetouch"):
		return toeTouch
	case p.take("touch down", "touchdown", "touch", "feather touch", "feather"):
		return touchDown
	case p.take("partial", "partially"):
		return partial
	case p.take("limited"):
		return limited
	case p.take("full", "fully"):
		return full
	case p.take("unrestricted"):
		return unrestricted
	}
	return ""
}

// amount reads a share of body weight, or a load.
func (p *parser) amount() amount {
	a := amount{ceiling: p.take("no more than", "up to", "at most", "maximum of", "maximum", "max")}
	if share := p.fraction(); share != "" {
		p.bodyWeight()
		a.phrase = share + " your body weight"
		return a
	}
	figure, high := p.figure()
	if p.take("-", "to") {
		low := high
		var upper string
		if upper, high = p.figure(); low == 0 || high <= low {
			return amount{}
		}
		figure += " to " + upper
	}
	// Past most, an amount may be the patient's whole weight, which contradicts the status.
	var unit string
	var slight, most float64
	switch {
	case p.take("%", "percent", "per cent"):
		p.bodyWeight()
		unit, slight, most = "percent of your body weight", 20, 99
	case p.take("kg", "kgs", "kilograms", "kilogram", "kilos"):
		unit, slight, most = "kilograms", 15, 50
	case p.take("lb", "lbs", "pounds"):
		unit, slight, most = "pounds", 33, 110
	}
	if high == 0 || high > most {
		return amount{}
	}
	if figure == "1" {
		unit = strings.TrimSuffix(unit, "s")
	}
	a.phrase, a.slight = figure+" "+unit, high <= slight
	return a
}

func (p *parser) fraction() string {
	if p.take("half") {
		return "half"
	}
	if share := p.pick("a quarter", "one quarter", "a third", "one third", "two thirds", "three quarters"); share != "" {
		return share + " of"
	}
	return ""
}

func (p *parser) bodyWeight() {
	start := p.next
	p.take("of")
	p.take("your")
	if !p.take("body weight", "bodyweight", "weight", "bw") {
		p.next = start
	}
}

// figure reads a number of at least 1 that has one reading: "12.5", but not
// "050", "12,5" or "1.000". Its value is 0 if there is none.
func (p *parser) figure() (string, float64) {
	t := p.at(p.next)
	_, decimals, _ := strings.Cut(t.text, ".")
	if t.kind != number || t.text[0] == '0' || len(decimals) > 1 {
		return "", 0
	}
	value, err := strconv.ParseFloat(t.text, 64)
	if err != nil {
		return "", 0
	}
	p.next++
	return t.text, value
}

var sides = map[string]string{"left": "left", "lt": "left", "l": "left", "right": "right", "rt": "right", "r": "right"}

func (p *parser) leg() string {
	p.take("on", "through", "to", "of", "in", "for")
	p.take("the", "your")
	switch p.pick("lle", "rle") {
	case "lle":
		return "your left leg"
	case "rle":
		return "your right leg"
	}
	conditions := []string{"operated", "operative", "affected", "injured"}
	condition := p.pick(conditions...)
	side := sides[p.pick("left", "right", "lt", "rt", "l", "r")]
	if condition == "" {
		condition = p.pick(conditions...)
	}
	if condition+side == "" || !p.take("leg", "lower limb", "lower extremity", "le") {
		return ""
	}
	return phrase("your", condition, side, "leg")
}

func (p *parser) aid() string {
	if !p.take("with", "using") {
		return ""
	}
	determiner := p.pick("a pair of", "an", "a", "one", "1", "two", "2", "the", "your")
	aid := p.pick("crutch", "elbow crutch", "forearm crutch", "stick", "walking stick", "cane", "quad cane", "quad stick",
		"frame", "walking frame", "zimmer frame", "wheeled frame", "gutter frame", "rollator frame",
		"rollator", "walker", "wheeled walker", "rolling walker")
	switch {
	case aid == "":
	case determiner == "" || determiner == "a" || determiner == "an":
		if strings.HasPrefix(aid, "e") {
			return "an " + aid
		}
		return "a " + aid
	case determiner == "a pair of" || determiner == "two" || determiner == "2":
		return ""
	default:
		return determiner + " " + aid
	}
	aid = p.pick("crutches", "elbow crutches", "forearm crutches", "sticks", "walking sticks", "canes")
	if aid == "" || determiner == "a" || determiner == "an" || determiner == "one" || determiner == "1" {
		return ""
	}
	return phrase(determiner, aid)
}

// phrase joins the words that are not empty.
func phrase(words ...string) string {
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
