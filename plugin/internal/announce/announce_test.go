package announce

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/device/devicetest"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const speechTime = 10 * time.Second

// speaker is how the room's loudspeaker behaves.
type speaker struct {
	answer            Answer
	openErr, sayErr   error
	inUse, cannotStop bool
}

// room is a Route, an announcer that uses it, and a stock host beside them. It starts at midnight, UTC.
type room struct {
	*devicetest.Relay
	t    *testing.T
	last wire.Receipt

	mu sync.Mutex
	speaker
	said []string
}

func inRoom(t *testing.T, quiet string, test func(*room)) {
	synctest.Test(t, func(t *testing.T) {
		r := &room{Relay: devicetest.Start(t), t: t}
		a := &Announcer{Device: r.Device, Dialogue: dialogue.New(r.Device), Route: r}
		if err := a.Quiet.UnmarshalText([]byte(quiet)); err != nil {
			t.Fatal(err)
		}
		go a.Run(t.Context())
		test(r)
	})
}

func (r *room) set(s speaker) { r.locked(func() { r.speaker = s }) }

func (r *room) locked(fn func()) speaker {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
	return r.speaker
}

func (r *room) Check(context.Context) (string, error) { return "", nil }
func (r *room) Close()                                {}

func (r *room) Open(_ context.Context, cutIn bool) (Voice, error) {
	s := r.locked(func() {})
	if s.inUse && !cutIn {
		return nil, errBusy
	}
	return r, s.openErr
}

func (r *room) Say(ctx context.Context, text string, outdated <-chan struct{}) error {
	s := r.locked(func() {
		if !errors.Is(r.sayErr, ErrNotStarted) {
			r.said = append(r.said, text)
		}
	})
	if s.sayErr != nil {
		return s.sayErr
	}
	if s.cannotStop {
		outdated = nil
	}
	select {
	case <-time.After(speechTime):
		return nil
	case <-outdated:
	case <-ctx.Done():
	}
	r.locked(func() { r.said = append(r.said, "[stopped]") })
	return errors.New("stopped")
}

func (r *room) Ask(_ context.Context, question string) Answer {
	return r.locked(func() { r.said = append(r.said, question) }).answer
}

// ask is the listener asking a stock host, in another process on the same home.
func (r *room) ask(topic string) (text string) {
	d := device.New(device.Config{Home: r.Device.Home, Listener: "default", Log: slog.New(slog.DiscardHandler)})
	host := dialogue.New(d)
	defer host.TakeTurn()()
	var serving string
	_ = d.View(func(v device.View) {
		reply := host.Compose(v, dialogue.Question{Topic: v.Plan.Topic(topic), All: true})
		text, serving = reply.Speech(), reply.Serving
	})
	host.AssumeFinished(serving)
	return text
}

// toldEarlier leaves the listener with "Walk.", and out of conversation.
func (r *room) toldEarlier(options ...func(*record.Claims)) {
	r.Publish("walking", "Walk.", options...)
	r.ask("walking")
	time.Sleep(10 * time.Minute)
}

// hears waits, and checks all that was said since it last did. A "…" in want stands for anything.
func (r *room) hears(wait time.Duration, want ...string) {
	r.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	var said []string
	r.locked(func() { said, r.said = r.said, nil })
	if !slices.EqualFunc(said, want, func(got, want string) (ok bool) {
		for part := range strings.SplitSeq(want, "…") {
			if _, got, ok = strings.Cut(got, part); !ok {
				break
			}
		}
		return ok
	}) {
		r.t.Fatalf("heard %q\nwant %q", said, want)
	}
}

// shows checks the present receipt, as "state/evidence, owed, open tellings".
func (r *room) shows(want string) {
	r.t.Helper()
	for _, receipt := range r.Receipts() {
		if receipt.Ledger != nil && receipt.Topic == "walking" {
			r.last = receipt
		}
	}
	if got := fmt.Sprintf("%s/%s, %v, %d", r.last.State, r.last.Shows(), r.last.Owed, len(r.last.Ledger.Open)); got != want {
		r.t.Fatalf("the receipt is %s, want %s", got, want)
	}
}

const (
	walkToSit = "Wait…I said “Walk.”…“Sit.”"
	question  = "Did you hear that?"
)

func TestAListenerWhoJustAskedIsCorrectedAtOnceEvenAtNight(t *testing.T) {
	inRoom(t, "21:00-08:00", func(r *room) {
		r.set(speaker{inUse: true})
		r.Publish("walking", "Walk.")
		r.ask("walking")
		r.Publish("walking", "Sit.")
		r.hears(0, "Wait — what I just told you is out of date. I said “Walk.” Your physio changed it just now: “Sit.”")
		r.hears(5 * time.Minute)
		r.shows("given/announced, false, 1")
	})
}

func TestAnEmptyRoomSettlesNothingAndIsTriedFiveTimes(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.toldEarlier()
		r.Publish("walking", "Sit.")
		r.hears(time.Minute, walkToSit, question)
		r.hears(90*time.Minute, slices.Repeat([]string{walkToSit, question}, 4)...)
		r.shows("interrupted/, true, 2")
		if text := r.ask("walking"); !strings.Contains(text, "I said “Walk.”") || strings.Contains(text, "said “Sit") {
			t.Errorf("the next answer was %q", text)
		}
	})
}

func TestNewWordsStartTheTriesAgain(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.toldEarlier()
		r.Publish("walking", "Sit.")
		r.hears(time.Hour, slices.Repeat([]string{walkToSit, question}, 5)...)
		r.set(speaker{answer: Yes})
		r.Publish("walking", "Rest.")
		r.hears(5*time.Minute, "“Walk.”…“Sit.”…“Rest.”", question) // someone may have heard either
		r.shows("played/acknowledged, false, 1")
	})
}

func TestNoIsAnsweredAtOnceAndYesSettles(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.toldEarlier()
		r.set(speaker{answer: No})
		r.Publish("walking", "Sit.")
		r.hears(speechTime, walkToSit, question, walkToSit)
		r.set(speaker{answer: Yes})
		r.hears(5*time.Minute, question)
		r.shows("played/acknowledged, false, 1")
	})
}

func TestQuietHoursAreThePatients(t *testing.T) {
	inRoom(t, "08:00-10:00", func(r *room) {
		path := r.Device.Home.Path("device.json")
		saved, _ := os.ReadFile(path)
		_ = os.WriteFile(path, []byte(strings.Replace(string(saved), "UTC", "Asia/Tokyo", 1)), 0o600) // where it is 09:00
		r.Silence(true)                                                                               // the enrolment is read again on connecting
		time.Sleep(2 * time.Minute)
		r.Silence(false)
		time.Sleep(time.Minute)
		r.toldEarlier()
		r.set(speaker{answer: Yes})
		r.Publish("walking", "Sit.")
		r.hears(46 * time.Minute)
		r.hears(2*time.Minute, walkToSit, question)
	})
}

func TestAChangeStopsAnAnnouncementAndReplacesIt(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.toldEarlier()
		r.set(speaker{answer: Yes})
		r.Publish("walking", "Sit.")
		r.hears(time.Second, walkToSit)
		r.Publish("walking", "Sit.") // the same words stop nothing
		r.hears(time.Second)
		r.Publish("walking", "Rest.")
		r.hears(0, "[stopped]", "“Walk.”…“Sit.”…“Rest.”")
	})
}

func TestWordsThatCannotBeStoppedAreTakenBackNextThoughQuietHoursHaveBegun(t *testing.T) {
	inRoom(t, "00:11-08:00", func(r *room) {
		r.toldEarlier()
		r.set(speaker{answer: Yes, cannotStop: true})
		time.Sleep(55 * time.Second)
		r.Publish("walking", "Sit.")
		r.Publish("walking", "Rest.")
		r.hears(speechTime, walkToSit, "“Walk.”…“Sit.”…“Rest.”")
	})
}

func TestWordsThatNeverStartedAreNeverTakenBack(t *testing.T) {
	for _, s := range []speaker{{openErr: errors.New("down")}, {sayErr: ErrNotStarted}} {
		inRoom(t, "none", func(r *room) {
			r.toldEarlier()
			r.set(s)
			r.Publish("walking", "Sit.")
			r.hears(5 * time.Minute)
			r.shows("received/, true, 1")
			r.Publish("walking", "Rest.")
			r.hears(time.Minute)
			r.set(speaker{})
			r.hears(slowestSilentRetry, "out of date. I said “Walk.” Your physio changed it…“Rest.”")
		})
	}
}

func TestARouteThatBreaksPartWaySettlesNothingAndIsTriedLessAndLess(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.Publish("walking", "Walk.")
		r.ask("walking")
		r.set(speaker{sayErr: errors.New("exit status 1")})
		r.Publish("walking", "Sit.")
		r.hears(time.Hour, slices.Repeat([]string{walkToSit}, 10)...)
		r.shows("interrupted/, true, 2")
	})
}

func TestAnEndDateThatPassesIsAnnounced(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.set(speaker{answer: Yes})
		r.toldEarlier(func(c *record.Claims) { c.EndsAt = time.Now().Add(time.Hour).Truncate(time.Second) })
		r.hears(49 * time.Minute)
		r.hears(2*time.Minute, "I said “Walk.”…ended", question)
	})
}

func TestWhatCanWaitLetsAnotherAnswerFinish(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.toldEarlier()
		r.set(speaker{inUse: true})
		r.Publish("walking", "Sit.")
		r.hears(courtesy - time.Second)
		r.hears(slowestSilentRetry+time.Second, walkToSit)
	})
}

func TestAHostIsNotHeldUpByAnAnnouncement(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.toldEarlier()
		r.Publish("walking", "Sit.")
		began := time.Now()
		if text := r.ask("walking"); !strings.HasPrefix(text, "Wait") || time.Since(began) > 0 {
			t.Errorf("after %v the answer was %q", time.Since(began), text)
		}
		r.hears(5*time.Minute, walkToSit)
	})
}

func TestNothingIsSaidToAListenerWhoIsOwedNothing(t *testing.T) {
	inRoom(t, "none", func(r *room) {
		r.toldEarlier()
		r.Publish("walking", "Walk.")
		r.Publish("wound", "Keep it dry.")
		r.Publish("wound", "Wash it.")
		r.hears(5 * time.Minute)
	})
}

func tell(when record.Tell) func(*record.Claims) { return func(c *record.Claims) { c.Tell = when } }

func TestOnlyNowWakesAPatientWhoNeverAskedAndARetryTakesNothingBack(t *testing.T) {
	inRoom(t, "21:00-08:00", func(r *room) {
		const message = "A message from your physio about walking: “Walk.”"
		r.Publish("walking", "Walk.", tell(record.TellNext))
		r.hears(5 * time.Minute)
		r.Publish("walking", "Walk.", tell(record.TellNow))
		r.hears(time.Minute, message, question)
		r.shows("interrupted/, false, 1")
		r.set(speaker{answer: Yes})
		r.hears(5*time.Minute, message+" That was a repeat", question)
		r.shows("played/acknowledged, false, 1")
	})
}

func TestNowIsAnnouncedThoughAModelWasGivenTheWords(t *testing.T) {
	inRoom(t, "21:00-08:00", func(r *room) {
		r.toldEarlier()
		r.set(speaker{answer: Yes})
		r.Publish("walking", "Walk.", tell(record.TellNow))
		r.hears(time.Minute, "A message from…“Walk.” That was a repeat", question)
		r.shows("played/acknowledged, false, 1")

		r.ask("walking")
		r.hears(10 * time.Minute)
		r.Publish("walking", "Sit.")
		r.ask("walking")
		r.hears(10 * time.Minute) // an ordinary change, which the model has been given
	})
}
