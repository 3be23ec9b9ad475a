package store

import (
	"cmp"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
)

// stageSuffix names the last stage that started before a topic's current revision.
const stageSuffix = ":stage"

func requestField(topicName string, tell record.Tell, signed bool) string {
	if signed {
		return topicName + ":" + string(tell)
	}
	return topicName + ":" + string(tell) + ":beside"
}

// requestArgs returns the fields and values of the requests hash that are stored with r, which follows before.
func (s *Store) requestArgs(p space, name string, before, r Revision, beside record.Tell) (args []string) {
	put := func(field string, made telling.Request) {
		args = append(args, field, s.sealJSON(p.requests(), field, made))
	}
	// Nobody was writing when it started, and it must go on binding.
	if stage := telling.Started(before.Revision, before.StageAt(r.Dated())); stage.Origin > 0 {
		put(name+stageSuffix, stage)
	}
	if tell := cmp.Or(r.Tell, beside); tell != "" {
		put(requestField(name, tell, r.Tell != ""), telling.Request{Origin: r.Introduced, At: r.WrittenAt})
	}
	return args
}

// openRequests picks out a topic's. A damaged now or next is taken to be long overdue
// unless the patient was told something, and a damaged asked to be absent.
func (s *Store) openRequests(p space, name string, stored map[string]string) (r ledger.Requests) {
	open := func(field string) (made telling.Request) {
		if stored[field] != "" && s.openJSON(p.requests(), field, stored[field], &made) != nil {
			return telling.Request{Origin: 1}
		}
		return made
	}
	for _, tell := range []record.Tell{record.TellNow, record.TellNext, record.TellAsked} {
		last := open(requestField(name, tell, true))
		r.Signed = r.Signed.With(tell, last)
		if beside := open(requestField(name, tell, false)); last.Origin == 0 || beside.At.After(last.At) {
			last = beside
		}
		r.All = r.All.With(tell, last)
	}
	r.All.Stage = open(name + stageSuffix)
	r.Signed.Stage = r.All.Stage
	return r
}
