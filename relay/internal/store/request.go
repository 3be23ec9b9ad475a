package store

import (
	"cmp"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
)

func requestField(topicName string, tell record.Tell, signed bool) string {
	if signed {
		return topicName + ":" + string(tell)
	}
	return topicName + ":" + string(tell) + ":beside"
}

// requestArgs returns the fields and values of the requests hash that are stored with r, which follows before.
func (s *Store) requestArgs(p space, name string, _ /* before */, r Revision, beside record.Tell) []string {
	tell := cmp.Or(r.Tell, beside)
	if tell == "" {
		return nil
	}
	field := requestField(name, tell, r.Tell != "")
	return []string{field, s.sealJSON(p.requests(), field, telling.Request{Origin: r.Introduced, At: r.WrittenAt})}
}

// openRequests picks out a topic's. A damaged now or next is taken to be long overdue
// unless the patient was told something, and a damaged asked to be absent.
func (s *Store) openRequests(p space, name string, stored map[string]string) (r ledger.Requests) {
	for _, tell := range []record.Tell{record.TellNow, record.TellNext, record.TellAsked} {
		open := func(signed bool) (made telling.Request) {
			field := requestField(name, tell, signed)
			if stored[field] != "" && s.openJSON(p.requests(), field, stored[field], &made) != nil {
				return telling.Request{Origin: 1}
			}
			return made
		}
		last := open(true)
		r.Signed = r.Signed.With(tell, last)
		if beside := open(false); last.Origin == 0 || beside.At.After(last.At) {
			last = beside
		}
		r.All = r.All.With(tell, last)
	}
	return r
}
