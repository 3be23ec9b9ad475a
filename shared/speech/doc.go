// Package speech decides what a listener hears: whether two wordings are the
// same, the sentence that takes one back, and its gloss. It also checks wording
// before it is published. Start at [Correction.Say].
//
// Every function is pure, so the relay's preview and the plugin's speech cannot
// disagree. A clinician's words are quoted byte for byte or not at all, and
// [Spoken] gives the form of them that a voice should get.
//
// # A retraction
//
//   - "Just" means that the wrong words were the last thing served, alone, within two minutes.
//     Otherwise the stop names the topic.
//   - "Don't do that" never follows toe-touch, a ceiling ("no more than half"), or at most 20%, 15 kg or 33 lb.
//   - Each wrong wording is recalled once, oldest first. The author and time are those of the revision
//     that introduced the words. "Yesterday" is a day in the patient's zone.
//   - When up to three sentences of a long instruction change, and no more than half, they come first,
//     each with those that it leans on. Word lists decide that, so they can miss a link. If the old words
//     would push the change past the 45th word, the new ones lead. None of this is done for a list, or a
//     text with a heading or a colon: an item alone can mean its opposite.
//
// # The spoken form
//
// Shorthand, and anything with two readings, is left as written for the checks to ask about.
// There are three exceptions, each with a finding:
//
//   - An unpunctuated line break is a pause, unless the next line starts in lower case or the last
//     word cannot end a sentence.
//   - A dash that touches only the number after it is "minus", unless it opens an item of a list.
//   - An item that can only be something to do is said without its list's lead-in.
//
// # Same words
//
// Case, Unicode composition, the kind of quote or dash, the length of white space, invisible characters
// and one final full stop are ignored. Accents, superscripts, other punctuation, and whether there is a
// dash, a space or anything else between two digits are not.
//
// # The weight-bearing gloss
//
// There is one only when the whole text fits this grammar, in any letter case:
//
//	text   = status { [ "," | ":" | " - " ] ( part | "(" part ")" ) } [ "." ]
//	part   = amount | leg | aid                  each at most once
//	amount = [ "up to" … ] ( figure [ "to" figure ] ( "%" | "kg" | "lb" ) | "half" … )
//	leg    = [ "on" … ] [ "the" | "your" ] ( ( "left" | "operated" … ) "leg" | "LLE" | "RLE" )
//	aid    = ( "with" | "using" ) [ "a" | "two" … ] ( "crutches" | "stick" | "frame" … )
//
// It keeps the author's amount, leg and aid, and adds none. Only partial and limited take an amount,
// from 1 to 99%, 50 kg or 110 lb: more could be the patient's whole weight. PWB needs one, because some
// hospitals use it for protected weight-bearing.
//
// A definition says what a term means and never whether to do it, so it stays true after "avoid".
// The first three terms are defined, and drugs never are.
package speech
