package api

import (
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const fourTablets, threeTablets, twoTablets = "Take four tablets.", "Take three tablets.", "Take two tablets."

func withStages(c record.Claims, stages ...record.Stage) record.Claims {
	if c.Stages = stages; len(stages) > 0 {
		c.Needs = []string{record.ClaimStages}
	}
	return c
}

func stageIn(d time.Duration, text string) record.Stage {
	return record.Stage{From: time.Now().Add(d).UTC().Truncate(time.Second), Text: text}
}

func (r *relay) postDropping(claims record.Claims) (wire.Published, error) {
	return r.as(r.Author).PublishWith(r.T.Context(), storetest.Patient, r.Author.Sign(claims).JWS, client.PublishOptions{DropStages: true})
}

func (r *relay) withdrawing(topic, replacedBy string) record.Claims {
	claims := r.Next(topic, "")
	claims.Action, claims.ReplacedBy = record.Withdraw, replacedBy
	return claims
}

func TestAWriteThatLosesAFutureStageMustSaySo(t *testing.T) {
	r := start(t)
	past, soon, later := stageIn(-time.Hour, fourTablets), stageIn(time.Hour, threeTablets), stageIn(2*time.Hour, twoTablets)
	must(t, errOf(r.post(r.Author, withStages(r.Next("steroid", "Take five tablets."), past, soon, later))))
	next := r.Next("steroid", fourTablets)
	for _, node := range []*relay{r, startNode(r.World)} { // one knows the head, and one must read it
		for name, claims := range map[string]record.Claims{
			"none kept":  next,
			"one kept":   withStages(next, later),
			"one moved":  withStages(next, stageIn(time.Minute, threeTablets), later),
			"reworded":   withStages(next, record.Stage{From: soon.From, Text: "Take no tablets."}, later),
			"withdrawal": r.withdrawing("steroid", ""),
		} {
			if p := refusedWith(t, errOf(node.post(r.Author, claims)), wire.CodeDropsStages, "stages"); p.Status != 409 || len(p.Current.Stages) != 3 {
				t.Errorf("%s: got %+v", name, p)
			}
		}
	}
	refusedWith(t, r.request(r.Author, postRevision+"?dropStages=maybe", r.Author.Sign(next).JWS).problem(), codeInvalid, "dropStages")
	must(t, errOf(r.post(r.Author, withStages(next, soon, later))))

	stop := r.withdrawing("steroid", "")
	first, err := r.postDropping(stop)
	must(t, err)
	must(t, errOf(r.post(r.Author, withStages(r.Next("steroid", fourTablets), soon))))
	if again, err := r.post(r.Author, stop); err != nil || again.Hash != first.Hash {
		t.Errorf("a retry got %+v, %v", again, err)
	}
}

func TestAnEditSignedJustBeforeAStageStartsCannotUndoIt(t *testing.T) {
	r := start(t)
	started := stageIn(-5*time.Second, threeTablets)
	late := func(c record.Claims) record.Claims {
		c.IssuedAt = started.From.Unix() - 1
		return c
	}
	for _, topic := range []string{"edited", "confirmed", "stopped"} {
		r.Append(withStages(r.Next(topic, fourTablets), started))
	}
	for _, claims := range []record.Claims{r.Next("edited", fourTablets), withStages(r.Next("edited", fourTablets), stageIn(time.Hour, threeTablets))} {
		refusedWith(t, errOf(r.post(r.Author, late(claims))), wire.CodeConflict, "iat")
		if p := refusedWith(t, errOf(r.postDropping(late(claims))), wire.CodeConflict, "iat"); p.Current.Text != threeTablets {
			t.Errorf("the author is shown %+v", p.Current)
		}
	}
	must(t, errOf(r.post(r.Author, r.Next("edited", fourTablets)))) // once they have seen it
	must(t, errOf(r.post(r.Author, late(r.withdrawing("stopped", "")))))
	must(t, errOf(r.post(r.Author, late(withStages(r.Next("confirmed", fourTablets), started)))))
	if got, err := r.as(r.Author).Plan(t.Context(), storetest.Patient); err != nil || got.Topics[0].Text != threeTablets {
		t.Errorf("after a late confirmation: %+v, %v", got.Topics, err)
	}
}

func TestAnOrdinaryChangeReadsNothing(t *testing.T) {
	r := start(t)
	must(t, errOf(r.post(r.Author, r.Next("steroid", fourTablets))))
	next, writes := r.Next("steroid", threeTablets), r.Backend.Writes.Load()
	r.Backend.BeforeRead.Store(new(func(key string) error {
		t.Errorf("it read %s", key)
		return nil
	}))
	must(t, errOf(r.post(r.Author, next)))
	if r.Backend.BeforeRead.Store(nil); r.Backend.Writes.Load() != writes+1 {
		t.Error("it took more than one write")
	}
}

func TestAnOldDeviceStopsStagesButNeverAStop(t *testing.T) {
	r := start(t)
	r.Publish("warfarin", fourTablets)
	r.Publish("apixaban", twoTablets)
	r.Device(false)
	staged := withStages(r.Next("steroid", fourTablets), stageIn(time.Hour, threeTablets))
	if p := refusedWith(t, errOf(r.post(r.Author, staged)), codeDeviceTooOld, "stages"); !strings.Contains(p.Detail, "Kitchen speaker") {
		t.Errorf("got %q", p.Detail)
	}
	refusedWith(t, errOf(r.post(r.Author, r.withdrawing("warfarin", "apixaban"))), codeDeviceTooOld, "replacedBy")
	must(t, errOf(r.post(r.Author, r.withdrawing("warfarin", ""))))
}

func TestAReplacementMustBeSpokenAndInForce(t *testing.T) {
	r := start(t)
	r.Publish("warfarin", fourTablets)
	r.Publish("apixaban", twoTablets)
	r.Publish("withdrawn", twoTablets)
	r.Append(r.withdrawing("withdrawn", ""))
	r.PublishInternal("note", "Anxious.")
	ended := r.Next("ended", twoTablets)
	ended.EndsAt = time.Now().Add(-time.Hour)
	r.Append(ended)
	for _, topic := range []string{"missing", "withdrawn", "note", "ended", "warfarin"} {
		refusedWith(t, errOf(r.post(r.Author, r.withdrawing("warfarin", topic))), codeInvalidRevision, "replacedBy")
	}
	swap := r.withdrawing("warfarin", "apixaban")
	must(t, errOf(r.post(r.Author, swap)))
	r.Append(r.withdrawing("apixaban", ""))
	must(t, errOf(r.post(r.Author, swap))) // a retry gets its first answer
}

func TestAStagesWordsAreCheckedAsTheFirstAre(t *testing.T) {
	r := start(t)
	claims := withStages(r.Next("insulin", fourTablets), stageIn(time.Hour, "Take 10U at night."))
	refusedWith(t, errOf(r.post(r.Author, claims)), wire.CodeWording, "text")
	claims.AcceptWording = true
	must(t, errOf(r.post(r.Author, claims)))
}
