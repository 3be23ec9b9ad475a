package history

import (
	"regexp"
	"strings"
)

// retraction is what a listener understands from one.
type retraction struct {
	quoted   []quotation // taken back
	now      *Words      // nil if it does not say what applies now
	withheld bool
	doubt    bool
	ended    bool
	// announces means that it takes nothing back, and stops that it opens with the stop.
	announces, stops bool
}

// quotation is words that a retraction recalls as the device's, or as the care team's by telephone.
type quotation struct {
	Words
	call bool
}

func (r retraction) words() (all []Words) {
	for _, q := range r.quoted {
		all = append(all, q.Words)
	}
	return all
}

var (
	withdrawn = regexp.MustCompile(`(It|about this) (has been|is still) withdrawn`)
	recalled  = regexp.MustCompile(`(?:I said|([Yy]our care team) told you) (?:“([^”]*)”|it had been (withdrawn)(?:, with the note “([^”]*)”)?)`)
	inQuotes  = regexp.MustCompile(`“([^”]*)”`)
	tooStale  = regexp.MustCompile(`^What [^.“]* is out of date too\.`)
	ended     = regexp.MustCompile(`\b(ended|extended)\b`)
)

func parseRetraction(text string) retraction {
	r := retraction{
		withheld:  strings.Contains(text, "cannot give you the new words"),
		announces: strings.HasPrefix(text, "A message from ") || strings.HasPrefix(text, "Instead, "),
		stops:     strings.HasPrefix(text, "Wait — "),
		doubt:     strings.Contains(text, "can no longer confirm"),
		ended:     ended.MatchString(inQuotes.ReplaceAllString(text, "")),
	}
	for _, m := range recalled.FindAllStringSubmatch(text, -1) {
		r.quoted = append(r.quoted, quotation{Words{Text: m[2] + m[4], Withdrawn: m[3] != ""}, m[1] != ""})
	}
	news := recalled.ReplaceAllString(text, "")
	now := Words{Withdrawn: withdrawn.MatchString(news)}
	if m := inQuotes.FindStringSubmatch(news); m != nil {
		now.Text = m[1]
	}
	if !r.withheld && now != (Words{}) {
		r.now = &now
	}
	return r
}
