package store_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var speaker = store.Member{Role: wire.Device, Label: "Speaker", Patient: patient}

// crashEachStep runs do from the same start again and again, cutting the store off
// one write later each time. After each crash it calls halfway, then retries and calls done.
func crashEachStep(w *world, do func() error, halfway, done func()) {
	w.T.Helper()
	start := w.Dump()
	for step := int64(1); ; step++ {
		w.Restore(start)
		w.Backend.FailFrom.Store(w.Backend.Writes.Load() + step)
		err := do()
		w.Backend.FailFrom.Store(0)
		if err != nil {
			halfway()
			must(w.T, do())
		}
		done()
		if err == nil {
			if step < 3 {
				w.T.Fatal("it has only one step, so nothing was tested")
			}
			return
		}
	}
}

func TestInviteAdmitsOneMemberHoweverManyRace(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		invite, _ := w.Invite(speaker, patient)
		var joined atomic.Int32
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				e := invite
				e.Token = fmt.Sprint(e.Token, i)
				if _, err := w.Store.Join(t.Context(), e); err == nil {
					joined.Add(1)
				} else if !errors.Is(err, store.ErrInviteUsed) {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if devices, _ := w.Store.Devices(t.Context(), patient); joined.Load() != 1 || len(devices) != 1 {
			t.Errorf("%d joined, and the patient has %d devices", joined.Load(), len(devices))
		}
	})
}

func TestJoiningAgainIsHarmlessAndGivesNothingBack(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		ctx := t.Context()
		invite, _ := w.Invite(store.Member{Role: wire.Author, Label: "Nurse"}, patient)
		expired := invite
		expired.ExpiresAt = time.Now()
		_, err := w.Store.Join(ctx, expired)
		wantErr(t, err, store.ErrInviteExpired)

		first, err := w.Store.Join(ctx, invite)
		must(t, err)
		must(t, w.Store.Ungrant(ctx, w.Admin.ID, first, patient))
		if again, err := w.Store.Join(ctx, expired); err != nil || again != first {
			t.Fatalf("again = %+v, %v", again, err)
		}
		_, err = w.Store.Authorize(ctx, first, patient)
		wantErr(t, err, store.ErrNotFound)

		_, err = w.Store.Revoke(ctx, w.Admin.ID, first)
		must(t, err)
		_, err = w.Store.Join(ctx, invite)
		wantErr(t, err, store.ErrRevoked)
		another, _ := w.Invite(speaker, patient)
		another.Token = invite.Token
		_, err = w.Store.Join(ctx, another)
		wantErr(t, err, store.ErrTokenInUse)
		wantErr(t, w.Store.Grant(ctx, w.Admin.ID, first, patient), store.ErrRevoked)
	})
}

func TestInviteDiesWithItsSendersAccess(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		ctx := t.Context()
		fromAuthor, _ := w.Invite(speaker, patient)
		fromAuthor.Inviter = w.Author.ID
		must(t, w.Store.Ungrant(ctx, w.Admin.ID, w.Author.Member, patient))
		fromAdmin, _ := w.Invite(store.Member{Role: wire.Admin, Label: "Second"})
		_, err := w.Store.Revoke(ctx, w.Admin.ID, w.Admin.Member)
		must(t, err)
		for _, invite := range []store.Enrolment{fromAuthor, fromAdmin} {
			_, err = w.Store.Join(ctx, invite)
			wantErr(t, err, store.ErrInviteVoid)
		}
		fromAdmin.Inviter = ""
		_, err = w.Store.Join(ctx, fromAdmin)
		must(t, err)
	})
}

func TestJoinCutShortIsCompletedByARetry(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		invite, _ := w.Invite(speaker, patient)
		devices := func(want int) func() {
			return func() {
				if got, err := w.Store.Devices(t.Context(), patient); err != nil || len(got) != want {
					t.Fatalf("%d devices, want %d (%v)", len(got), want, err)
				}
			}
		}
		crashEachStep(w, func() error {
			_, err := w.Store.Join(t.Context(), invite)
			return err
		}, devices(0), devices(1))
	})
}

func TestNobodyShownAsRevokedCanStillWrite(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.AddPatient("arthur")
		must(t, w.Store.Grant(t.Context(), w.Admin.ID, w.Author.Member, "arthur"))
		claims := w.Next("weight", "Full weight.")
		shutOut := func() {
			for _, claims.Patient = range []string{patient, "arthur"} {
				wantErr(t, try(w, w.Author, claims), store.ErrRevoked)
			}
		}
		crashEachStep(w, func() error {
			_, err := w.Store.Revoke(t.Context(), w.Admin.ID, w.Author.Member)
			return err
		}, func() {
			if _, err := w.Store.Authenticate(t.Context(), w.Author.Token); err != nil {
				shutOut()
			}
		}, func() {
			_, err := w.Store.Authenticate(t.Context(), w.Author.Token)
			wantErr(t, err, store.ErrRevoked)
			shutOut()
		})
	})
}

func TestErasureLeavesOnlyAMarkEvenIfCutShort(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		ctx, device := t.Context(), w.Device(false)
		urgent := w.Next("ice", "No ice.")
		urgent.Tell = record.TellNow
		w.Append(urgent)
		head := w.Publish("weight", "No weight.")
		feed, receipts := w.Store.Feed(device.Member, patient), []wire.Receipt{storetest.Receipt(head, 1, wire.Diverged)}
		must(t, w.Store.PutReceipts(ctx, feed, receipts))
		must(t, w.Store.PutCall(ctx, w.Author.ID, head.Revision, ledger.Call{Handled: wire.Handled{By: "Your physio"}}, ledger.Settlement{}))
		must(t, w.Store.Audit(ctx, wire.AuditEvent{Action: "publish", Patient: patient, Refused: wire.CodeConflict}))
		next := w.Next("wound", "Keep it dry.")

		crashEachStep(w, func() error { return w.Store.ErasePatient(ctx, w.Admin.ID, patient) }, func() {}, func() {
			wantErr(t, try(w, w.Author, next), store.ErrNotFound)
			wantErr(t, w.Store.PutReceipts(ctx, feed, receipts), store.ErrNotFound)
			wantErr(t, w.Store.Grant(ctx, w.Admin.ID, w.Author.Member, patient), store.ErrNotFound)
			wantErr(t, w.Store.AddPatient(ctx, w.Admin.ID, wire.Patient{ID: patient}), store.ErrPatientErased)
			wantErr(t, w.Store.ErasePatient(ctx, w.Admin.ID, patient), store.ErrNotFound)
			wantErr(t, w.Store.Sweep(ctx, []*store.Feed{feed})[0].Err, store.ErrRevoked)
			m, err := w.Store.Authenticate(ctx, device.Token)
			if wantErr(t, err, store.ErrRevoked); m.Label != "" || m.Patient != "" {
				t.Errorf("the device's record still holds %+v", m)
			}
			left := w.Dump()
			maps.DeleteFunc(left, func(key string, args []string) bool {
				return !strings.Contains(fmt.Sprint(key, args), feed.Subject())
			})
			if got := fmt.Sprint(slices.Collect(maps.Values(left))); got != "[[HSET erased 1]]" {
				t.Fatalf("left behind: %v", left)
			}
		})
	})
}

func TestALostRecordNeverLooksLikeARevocation(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		backup := w.Dump()
		device := w.Device(false)
		w.Restore(backup)
		_, err := w.Store.Authenticate(t.Context(), device.Token)
		wantErr(t, err, store.ErrUnknownToken)
		wantErr(t, w.Store.Sweep(t.Context(), []*store.Feed{w.Store.Feed(device.Member, patient)})[0].Err, store.ErrNotFound)
	})
}

func TestListsArePagedAndShowOnlyWhatIsGranted(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		const extra = 120
		for i := range extra {
			id := fmt.Sprint("p", i)
			w.AddPatient(id)
			w.Enrol(store.Member{Role: wire.Device, Label: "Speaker", Patient: id}, id)
			if i < 110 {
				must(t, w.Store.Grant(t.Context(), w.Admin.ID, w.Author.Member, id))
			}
		}
		wantErr(t, w.Store.AddPatient(t.Context(), w.Admin.ID, wire.Patient{ID: "p1"}), store.ErrPatientExists)
		for _, tt := range []struct {
			reader            storetest.Person
			patients, members int
		}{{w.Admin, extra + 1, extra + 2}, {w.Author, 111, 110}} {
			patients := collect(t, func(page string) ([]wire.Patient, string, error) {
				return w.Store.Patients(t.Context(), tt.reader.Member, page)
			})
			members := collect(t, func(page string) ([]store.Member, string, error) {
				return w.Store.Members(t.Context(), tt.reader.Member, page)
			})
			if len(patients) != tt.patients || len(members) != tt.members {
				t.Errorf("an %s sees %d patients and %d members", tt.reader.Role, len(patients), len(members))
			}
		}
	})
}

// collect follows a list to its end, and fails if an item comes twice.
func collect[T comparable](t *testing.T, list func(page string) ([]T, string, error)) (all []T) {
	t.Helper()
	seen := map[T]bool{}
	for page := ""; ; {
		items, next, err := list(page)
		must(t, err)
		for _, item := range items {
			if seen[item] {
				t.Fatalf("%+v comes twice", item)
			}
			seen[item] = true
		}
		if all, page = append(all, items...), next; page == "" {
			return all
		}
	}
}

func TestAuditTrailKeepsWritesAndMembershipThroughAFloodOfRefusals(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for range 130 {
			w.Publish("weight", "No weight.")
		}
		_, err := w.Store.Revoke(t.Context(), w.Admin.ID, w.Author.Member)
		must(t, err)
		for i := range store.MaxRefusals + 5 {
			must(t, w.Store.Audit(t.Context(), wire.AuditEvent{Action: store.ActionPublish, Actor: fmt.Sprint(i), Patient: patient, Refused: wire.CodeRevoked}))
		}
		events := collect(t, func(page string) ([]wire.AuditEvent, string, error) { return w.Store.Trail(t.Context(), patient, page) })
		counts := map[string]int{}
		for _, event := range events {
			counts[event.Action+string(event.Refused)]++
		}
		want := map[string]int{"add_patient": 1, "join": 1, "publish": 130, "revoke": 1, "publishrevoked": store.MaxRefusals}
		if !maps.Equal(counts, want) || !slices.IsSortedFunc(events, func(a, b wire.AuditEvent) int { return b.At.Compare(a.At) }) {
			t.Errorf("the trail has %v, want %v, newest first", counts, want)
		}
	})
}

func FuzzPageTokens(f *testing.F) {
	w := storetest.Embedded(f)
	head := w.Publish("weight", "No weight.")
	for _, seed := range []string{"", "1", "0", "-1", "9223372036854775807." + strings.Repeat("f", 24), strings.Repeat("a", 16), strings.Repeat("a", 32)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, page string) {
		_, _, history := w.Store.History(t.Context(), head, page)
		_, _, patients := w.Store.Patients(t.Context(), w.Admin.Member, page)
		_, _, members := w.Store.Members(t.Context(), w.Admin.Member, page)
		_, _, trail := w.Store.Trail(t.Context(), patient, page)
		for _, err := range []error{history, patients, members, trail} {
			if err != nil {
				wantErr(t, err, store.ErrBadPage)
			}
		}
	})
}

// On a Cluster, the patient's shard can go back while the directory's does not.
func TestJoiningAgainAfterThePatientWasLostRevokesNobody(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		invite, _ := w.Invite(speaker, patient)
		device, err := w.Store.Join(t.Context(), invite)
		must(t, err)
		left := w.Dump()
		maps.DeleteFunc(left, func(key string, _ []string) bool {
			return strings.Contains(key, w.Store.Feed(device, patient).Subject())
		})
		w.Restore(left)
		_, err = w.Store.Join(t.Context(), invite)
		must(t, err)
		_, err = w.Store.Authenticate(t.Context(), invite.Token)
		must(t, err)
	})
}
