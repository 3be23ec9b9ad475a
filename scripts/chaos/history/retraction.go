package history

import (
	"regexp"
	"strings"
)

// retraction is what a listener understands from one.
type retraction struct {
	quoted   []Words // taken back
	now      *Words  // nil if it does not say what applies now
	withheld bool
	doubt    bool
	ended    bool
}

var (
	recalled  = regexp.MustCompile(`I said (?:“([^”]*)”|it had been (withdrawn)(?:, with the note “([^”]*)”)?)`)
	quotation = regexp.MustCompile(`“([^”]*)”`)
	ended     = regexp.MustCompile(`\b(ended|extended)\b`)
	withdrawn = regexp.MustCompile(`It (has been|is still) withdrawn`)
)

func parseRetraction(text string) retraction {
	r := retraction{
		withheld: strings.Contains(text, "cannot give you the new words"),
		doubt:    strings.Contains(text, "can no longer confirm"),
		ended:    ended.MatchString(quotation.ReplaceAllString(text, "")),
	}
	for _, m := range recalled.FindAllStringSubmatch(text, -1) {
		r.quoted = append(r.quoted, Words{Text: m[1] + m[3], Withdrawn: m[2] != ""})
	}
	news := recalled.ReplaceAllString(text, "")
	now := Words{Withdrawn: withdrawn.MatchString(news)}
	if m := quotation.FindStringSubmatch(news); m != nil {
		now.Text = m[1]
	}
	if !r.withheld && now != (Words{}) {
		r.now = &now
	}
	return r
}
