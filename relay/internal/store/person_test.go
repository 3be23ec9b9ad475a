package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func live(w *world, who storetest.Person) bool {
	_, err := w.Store.Authenticate(w.T.Context(), who.Token)
	return err == nil
}

func ownAuthor(w *world) store.Member {
	return store.Member{Role: wire.Author, Label: "Your nurse", Owner: w.Admin.ID}
}

func TestNoAdminIsShownAsRevokedWhoseOwnAuthorCanPublish(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		own := []storetest.Person{w.Enrol(ownAuthor(w), patient), w.Enrol(ownAuthor(w), patient)}
		shutOut := func() {
			for _, author := range own {
				if live(w, author) || try(w, author, w.Next("weight", "Run.")) == nil {
					t.Fatal("the admin is revoked, and their own author is not")
				}
			}
		}
		crashEachStep(w, func() error {
			_, err := w.Store.Revoke(t.Context(), "another", w.Admin.Member)
			return err
		}, func() {
			if !live(w, w.Admin) {
				shutOut()
			}
		}, func() {
			if shutOut(); live(w, w.Admin) || !live(w, w.Author) {
				t.Fatal("the admin, and nobody whom they only invited, should be revoked")
			}
		})
	})
}

func TestOwnAuthorWhoJoinsDuringARevocationGoesToo(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		var late storetest.Person
		invite, _ := w.Invite(ownAuthor(w), patient)
		// The admin's grants are read after their authors were looked for.
		join := sync.OnceFunc(func() {
			w.Backend.BeforeRead.Store(nil)
			_, err := w.Store.Join(t.Context(), invite)
			must(t, err)
			late.Token = invite.Token
		})
		w.Backend.BeforeRead.Store(new(func(key string) error {
			if strings.HasSuffix(key, "grants:"+w.Admin.ID) {
				join()
			}
			return nil
		}))
		_, err := w.Store.Revoke(t.Context(), "another", w.Admin.Member)
		if err != nil || late.Token == "" || live(w, late) {
			t.Errorf("joined %t, and is live %t; %v", late.Token != "", live(w, late), err)
		}
	})
}

func TestJoiningAgainEndsOnlyThatHomesMembershipWithThatPatient(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.AddPatient("arthur")
		from := func(home, patient string) storetest.Person {
			return w.Enrol(store.Member{Role: wire.Device, Label: "Speaker", Patient: patient, Profile: wire.Profile{Home: home}}, patient)
		}
		old, others := from("kitchen", patient), []storetest.Person{from("bedroom", patient), from("", patient), from("kitchen", "arthur")}
		again := from("kitchen", patient)
		if others = append(others, again); !live(w, old) || from("", patient).Replaces != "" || others[2].Replaces != "" {
			t.Fatal("a membership is to end before its successor is in use, or for a stranger")
		}
		crashEachStep(w, func() error {
			m, err := w.Store.Authenticate(t.Context(), again.Token)
			must(t, err)
			return w.Store.TakeOver(t.Context(), m)
		}, func() {}, func() {
			if m, _ := w.Store.Member(t.Context(), again.ID); live(w, old) || m.Replaces != "" {
				t.Fatal("the old membership has not ended")
			}
			for i, other := range others {
				if !live(w, other) {
					t.Fatalf("device %d was revoked", i)
				}
			}
		})
	})
}

func TestCopiesOfAHomeCanEachJoinWithAnInviteOfTheirOwn(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		home := speaker
		home.Home = "kitchen"
		shared := w.Enrol(home, patient)
		for _, run := range [][2]string{{"one", ""}, {"two", ""}, {"one", "two"}} {
			_, err := w.Store.PutInstance(t.Context(), w.Store.Feed(shared.Member, patient), run[0], run[1])
			must(t, err)
		}
		first := w.Enrol(home, patient)
		must(t, w.Store.TakeOver(t.Context(), first.Member))
		if second := w.Enrol(home, patient); live(w, shared) || second.Replaces != "" {
			t.Errorf("the shared membership is live: %t; the second copy replaces %q", live(w, shared), second.Replaces)
		}
	})
}

func listInvite(w *world, m store.Member) store.Enrolment {
	e, _ := w.Invite(m, patient)
	must(w.T, w.Store.PutInvite(w.T.Context(), wire.OpenInvite{ID: e.Invite, Role: m.Role, Label: m.Label, Patients: e.Patients, InvitedBy: e.Inviter, ExpiresAt: e.ExpiresAt}))
	return e
}

func TestInviteIsCancelledOrUsedAndNeverBoth(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for range 10 {
			e := listInvite(w, speaker)
			var joined, cancelled error
			var wg sync.WaitGroup
			wg.Go(func() { _, joined = w.Store.Join(t.Context(), e) })
			wg.Go(func() {
				cancelled = w.Store.CancelInvite(t.Context(), w.Admin.ID, wire.OpenInvite{ID: e.Invite, Role: wire.Device})
			})
			wg.Wait()
			if (joined != nil || !errors.Is(cancelled, store.ErrInviteUsed)) && (cancelled != nil || !errors.Is(joined, store.ErrInviteCancelled)) {
				t.Fatalf("join: %v; cancel: %v", joined, cancelled)
			}
		}
		if left := w.Dump()["unsay:{directory}:offers"]; left != nil {
			t.Errorf("still listed: %v", left)
		}
	})
}

func TestErasureTakesThePatientOutOfInvites(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device := listInvite(w, speaker)
		listInvite(w, store.Member{Role: wire.Author, Label: "Your nurse"})
		crashEachStep(w, func() error { return w.Store.ErasePatient(t.Context(), w.Admin.ID, patient) }, func() {}, func() {
			open, err := w.Store.OpenInvites(t.Context(), w.Admin.Member)
			if err != nil || len(open) != 1 || len(open[0].Patients) != 0 || strings.Contains(fmt.Sprint(w.Dump()), device.Invite) {
				t.Fatalf("left %+v, %v", open, err)
			}
		})
	})
}

func noObjection() error { return nil }

func TestDischargeShutsDevicesAndWritesAtOneStroke(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		ctx, device, invite := t.Context(), w.Device(false), listInvite(w, speaker)
		w.Publish("weight", "No weight.")
		consistent := func() (discharged bool) {
			p, err := w.Store.Authorize(ctx, w.Admin.Member, patient)
			must(t, err)
			_, err = w.Store.Authorize(ctx, device.Member, patient)
			if discharged = !p.DischargedAt.IsZero(); discharged != errors.Is(err, store.ErrRevoked) {
				t.Fatalf("discharged at %v, and the device gets %v", p.DischargedAt, err)
			}
			if discharged {
				wantErr(t, try(w, w.Author, w.Next("weight", "Run.")), store.ErrDischarged)
				wantErr(t, trySet(w, nextOfEach(w, 2, "Run.")...), store.ErrDischarged)
			}
			return discharged
		}
		crashEachStep(w, func() error { return w.Store.Discharge(ctx, w.Admin.ID, patient, noObjection) }, func() { consistent() }, func() {
			if !consistent() || live(w, device) {
				t.Fatal("the discharge is not finished")
			}
		})
		must(t, w.Store.Readmit(ctx, w.Admin.ID, patient))
		_, err := w.Store.Join(ctx, invite)
		wantErr(t, err, store.ErrInviteCancelled)
		if head := w.Publish("weight", "Half weight."); head.Version != 2 || live(w, device) {
			t.Errorf("after readmission the topic is at %d, and the device live: %t", head.Version, live(w, device))
		}
	})
}

func TestDischargeLooksAgainIfAnythingArrivesMeanwhile(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, head, owed := w.Device(false), w.Publish("weight", "No weight."), errors.New("owed")
		for name, arrives := range map[string]func(){
			"a change":  func() { w.Publish("weight", "Half weight.") },
			"a receipt": func() { report(w, device, storetest.Receipt(head, time.Now().UnixMilli(), wire.Given)) },
			"a device":  func() { w.Device(false) },
			"a request": func() { _, _ = w.Store.RequestCallback(t.Context(), device.Member, "") },
		} {
			var objection error
			err := w.Store.Discharge(t.Context(), w.Admin.ID, patient, func() (err error) {
				if err, objection = objection, owed; err == nil {
					arrives()
				}
				return err
			})
			if !errors.Is(err, owed) {
				t.Fatalf("after %s: %v", name, err)
			}
		}
	})
}

func TestInspectNamesDamageBesideTheRevisions(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, head := w.Device(false), w.Publish("weight", "No weight.")
		report(w, device, storetest.Receipt(head, 1, wire.Given))
		sound := w.Dump()
		for suffix, topic := range map[string]string{"topics": "weight", "tellings": "weight", "present:" + device.ID: "weight", "devices": "", "audit": ""} {
			key := "unsay:{" + w.Store.Key(patient) + "}:" + suffix
			w.Do("HSET", key, sound[key][1], "damaged")
			got, err := w.Store.Inspect(t.Context(), patient)
			if err != nil || got.OK || len(got.Faults) != 1 || got.Faults[0].Topic != topic || got.Revisions != 1 {
				t.Errorf("%s: %+v, %v", suffix, got, err)
			}
			w.Restore(sound)
		}
		if got, err := w.Store.Inspect(t.Context(), patient); err != nil || !got.OK {
			t.Errorf("with no damage: %+v, %v", got, err)
		}
		w.Do("DEL", keyEnding(w, ":topics"))
		if got, err := w.Store.Inspect(t.Context(), patient); err != nil || got.OK || got.Faults[0].Topic != "weight" {
			t.Errorf("with no topic record: %+v, %v", got, err)
		}
	})
}
