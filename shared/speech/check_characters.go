package speech

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Beyond ASCII, letters and their marks, these are all that a text may hold.
const (
	spokenSigns = "£€¥¢§°º˚℃℉±×÷©®™½⅓⅔¼¾％"
	pauses      = "‘’‚“”„«»‹›´ʼ…‐‑‒–—―−¡¿。、，；：！？（）「」『』،؛؟।॥" + roundBullets
)

// sayable reports whether r is known to be spoken, or to be safely silent.
func sayable(r rune) bool {
	return r < utf8.RuneSelf && r >= ' ' && r != 0x7F || unicode.IsSpace(r) || unicode.IsLetter(r) || invisible(r) || strings.ContainsRune(spokenSigns+pauses, r)
}

// maxCharacters keeps a page of symbols from becoming a page of findings.
const maxCharacters = 20

// characters blocks each character that is not known to be heard as it is read.
func (c *checker) characters() {
	var previous, base rune // base is the last that is neither a mark nor invisible
	n := 0
	for i, r := range c.text {
		n++
		end := i + utf8.RuneLen(r)
		if r == utf8.RuneError {
			_, size := utf8.DecodeRuneInString(c.text[i:])
			end = i + size
		}
		if r >= utf8.RuneSelf && len(c.findings) < maxCharacters {
			next, _ := utf8.DecodeRuneInString(c.text[end:])
			if risk, fix := judge(base, previous, r, next); risk != "" {
				start := i
				if unicode.IsMark(r) || invisible(r) { // alone, it could not be shown
					start -= utf8.RuneLen(previous) * min(i, 1)
				}
				c.add(max(start, 0), end, "character", block, fmt.Sprintf("%U, at character %d, %s", r, n, risk), fix)
			}
		}
		if previous = r; !unicode.IsMark(r) && !invisible(r) {
			base = r
		}
	}
}

// judge says what is wrong with r between its neighbours, if anything.
func judge(base, previous, r, next rune) (risk, fix string) {
	const silent, inWords = "may be skipped by a voice, which would change the meaning.", "Say it in words, or delete it."
	latin := func(r rune) bool { return unicode.Is(unicode.Latin, r) }
	figure := func(r rune) bool { return '0' <= r && r <= '9' }
	switch {
	case (r == 'Â' || r == 'Ã' || r == 'Î') && next >= 0xA0 && next <= 0xBF, r == 'â' && strings.ContainsRune("€‰„†…ˆœ", next):
		return "looks like text that was decoded twice.", "Type these words again."
	case invisible(r):
		if figure(base) && (figure(next) || next == '.' || next == ',') || base == '.' && figure(next) {
			return "is invisible, and may split this number in two.", "Type the number again."
		}
	case unicode.IsMark(r):
		accent := r >= 0x300 && r <= 0x333 || r >= 0x339 && r <= 0x362 // not a stroke through the letter
		if !unicode.IsLetter(base) || !accent && (latin(base) || unicode.Is(unicode.Inherited, r) && !unicode.In(base, unicode.Arabic, unicode.Hiragana, unicode.Katakana)) {
			return silent, "Type these words again without it."
		}
	case unicode.Is(unicode.Cyrillic, r) && (latin(base) || latin(next)), strings.ContainsRune("οΟνΝΑΕΙΤ", r) && (latin(base) || latin(next)):
		return "only looks like a Latin letter, so the word would be garbled.", "Type the word again."
	case strings.ContainsRune("·∙⋅•", r) && figure(next): // a raised point, which has its own rule
	case r == '·' && (unicode.IsSpace(next) || unicode.IsLetter(next)) && !figure(base), strings.ContainsRune("≤≥⩽⩾＜＞⁄∕", r):
	case (r == '²' || r == '³') && base == 'm', r == '₄' && base == 'O':
	case r == '\uf06d':
		return "is the micro sign of Word’s Symbol font. It is silent, so micrograms are heard as grams.", "Write the unit in full: micrograms."
	case strings.ContainsRune(wordBullets, r):
		return "is a bullet from one of Word’s symbol fonts, and shows as a box.", "Start the item with a hyphen."
	case unicode.IsDigit(r):
		return "is a digit that a voice may skip.", fmt.Sprintf("Write “%d”.", digitValue(r))
	case !sayable(r):
		if f, ok := fractions[string(r)]; ok {
			return "is a fraction that a voice may skip.", "Say it in words: " + fractionName(f[0], f[1]) + "."
		}
		return silent, inWords
	}
	return "", ""
}
