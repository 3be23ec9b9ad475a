//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func TestListenSpeaksATopicByNameOrNumberAndNothingInternal(t *testing.T) {
	s := listenScene(t)
	s.home = t.TempDir()
	rigtest.Check(t, rig.Join(s.home, rigtest.Must(s.Clinic.DeviceInvite(rigtest.DeviceLabel, s.ID, true))(t)))
	s.Publish("mood", "Low since the fall.", rig.Internal)
	s.Publish(woundCare, keepItDry)
	l := s.listen(listenEngine)
	l.shows("1  wound care\n")
	l.Publish(walking, toTheGate)
	l.shows("1  wound care\n  2  walking\n") // a new topic moves no number

	for typed, words := range map[string]string{"1": keepItDry, " Walking ": toTheGate} {
		l.types(typed)
		l.next(words).finish()
		l.shows(words + "\n")
	}
	for n, typed := range []string{"mood", "swimming", "3", strings.Repeat("x", 1<<20)} {
		l.types(typed)
		if typed != "mood" {
			l.next(emergency).finish()
		}
		rigtest.Until(t, "the refusal", func() bool { return strings.Count(l.screen.String(), "no such topic") == n+1 })
	}
	l.saysNoMore()
	wantAbsent(t, l.screen.String(), "mood", "the fall", "[stopped]")
}

func TestListenCutsARetractionForASecondChange(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	l.told(walking, toTheGate)
	l.Publish(walking, toTheShop)
	first := l.next(stopPhrase, quoted(toTheGate), quoted(toTheShop))
	last := l.Publish(walking, toThePark)
	second := l.next(stopPhrase, quoted(toTheGate), quoted(toTheShop), quoted(toThePark))
	first.wantCut()
	second.finish()
	l.receipt(last, wire.Played)
	l.saysNoMore()
}

func TestListenRepeatsARetractionThatWasTypedOver(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	l.Publish(woundCare, keepItDry)
	l.told(walking, toTheGate)
	change := l.Publish(walking, toTheShop)
	retraction := l.next(stopPhrase, quoted(toTheGate), quoted(toTheShop))
	l.asks(woundCare)
	retraction.wantCut()
	again := l.next(stopPhrase, quoted(toTheGate), quoted(toTheShop))
	wantAbsent(t, again.text, keepItDry)
	again.finish()
	answer := l.next(keepItDry)
	wantAbsent(t, answer.text, stopPhrase)
	answer.finish()
	l.receipt(change, wire.Played)
	l.saysNoMore()
}

func TestListenIsNotStoppedByATopicNeverSpokenOrTheSameWords(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	l.Publish(woundCare, keepItDry)
	l.Publish(walking, toTheGate)
	l.asks(walking)
	answer := l.next(toTheGate)
	l.Publish(walking, toTheGate)
	l.receipt(l.Publish(woundCare, mayShower), wire.NotTold)
	answer.finish()
	l.saysNoMore()
	wantAbsent(t, l.screen.String(), "[stopped]", mayShower)
}

func TestListenReturnsToAnAnswerCutByAnotherTopic(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	l.told(walking, toTheGate)
	l.Publish(woundCare, keepItDry)
	l.asks(woundCare)
	answer := l.next(keepItDry)
	l.Publish(walking, toTheShop)
	retraction := l.next(stopPhrase, "about walking", quoted(toTheGate), quoted(toTheShop))
	answer.wantCut()
	retraction.finish()
	l.next(keepItDry).finish()
	l.saysNoMore()
}

func TestListenOpensWithWhatIsOwed(t *testing.T) {
	s := listenScene(t)
	yesterday := s.listen(listenEngine)
	yesterday.told(walking, toTheGate)
	yesterday.saysNoMore()
	change := s.Publish(walking, toTheShop)

	today := s.listen(listenEngine)
	today.next(stopPhrase, quoted(toTheGate), quoted(toTheShop)).finish()
	today.receipt(change, wire.Played)
	today.saysNoMore()
	s.listen(listenEngine).saysNoMore()
}

func TestListenNeverReportsAFailedEngineAsFinished(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	l.told(walking, toTheGate)
	change := l.Publish(walking, toTheShop)
	// The second is how espeak-ng fails when the loudspeaker is unplugged.
	for _, failure := range []string{"exit 1", "echo 'error: No such device' >&2; exit 0", "kill -9 $$"} {
		l.next(stopPhrase, quoted(toTheGate), quoted(toTheShop)).end(failure)
	}
	last := l.next(stopPhrase, quoted(toTheGate), quoted(toTheShop))
	l.shows("check the audio device")
	wantEqual(t, "the change's status", rigtest.Must(l.Author.Receipts(t.Context(), l.ID))(t)[0].Status == wire.StatusDelivered, false)
	last.end("echo 'ALSA lib pcm.c: Unknown PCM cards.pcm.rear' >&2; exit 0")
	l.receipt(change, wire.Played)
	l.saysNoMore()
}

func TestListenRestartsAPluginThatDies(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	l.Publish(walking, toTheGate)
	l.asks(walking)
	answer := l.next(toTheGate)
	rigtest.Check(t, syscall.Kill(l.plugin(), syscall.SIGKILL))
	answer.wantCut() // nothing could have corrected it
	l.next(toTheGate)
	change := l.Publish(walking, toTheShop)
	l.next(stopPhrase, quoted(toTheGate), quoted(toTheShop)).finish()
	l.receipt(change, wire.Played)
	l.saysNoMore()
}

func TestListenLeavesNoChildAndLosesNoCorrection(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			l := listenScene(t).listen(listenEngine)
			l.told(walking, toTheGate)
			l.Publish(walking, toTheShop)
			retraction, plugin := l.next(stopPhrase), l.plugin()
			rigtest.Check(t, l.Signal(signal))
			wantEqual(t, "a clean exit", l.Wait() == nil, signal != os.Kill)
			retraction.wantCut()
			wantProcessGone(t, plugin)
			l.listen(listenEngine).next(stopPhrase, quoted(toTheGate), quoted(toTheShop))
		})
	}
}

func TestListenGivesTheEngineTextAsData(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	const words = `-w out.wav $(echo no) '; [[volm 0]] <break/> rest.`
	l.Publish(walking, words, rig.AcceptWording)
	l.asks(walking)
	answer := l.next(`-w out.wav $(echo no) '; ((volm 0)) <break/> rest.`)
	wantEqual(t, "the engine's arguments", answer.args, "--stdin -b 1 -s 160")
	l.shows(words)
}

func TestListenShowsPacedTextWhenThereIsNoSound(t *testing.T) {
	t.Parallel()
	for name, engine := range map[string]string{"no engine": "", "no device": "echo 'error: No such file or directory' >&2"} {
		t.Run(name, func(t *testing.T) {
			l := listenScene(t).listen(engine, "--rate", "400")
			l.Publish(walking, strings.Repeat("Walk to the gate and back. ", 100)+"Then sit.")
			l.asks(walking)
			l.shows("Walk to the gate ")
			change := l.Publish(walking, toTheShop)
			l.receipt(change, wire.Played)
			l.leaves()
			wantInOrder(t, l.screen.String(), "[stopped]\n", stopPhrase, quoted(toTheShop)+"\n")
			wantAbsent(t, l.screen.String(), "Then sit")
			wantInOrder(t, l.stderr.String(), "No sound", "espeak-ng")

			strict := l.listen(engine, "--voice", "system")
			wantEqual(t, "a clean exit", strict.Wait() == nil, false)
			wantInOrder(t, strict.stderr.String(), "cannot speak aloud", "--voice text")
		})
	}
}

func TestListenAnswersAPipedQuestionBeforeItExits(t *testing.T) {
	s := listenScene(t)
	written := s.Publish(walking, toTheGate)
	l := s.listen("", "--voice", "text", "--rate", "400")
	l.asks(walking)
	l.leaves()
	wantInOrder(t, l.screen.String(), toTheGate+"\n")
	s.start(rig.HostConfig{}) // which sends the receipt, if that run ended too soon to
	l.receipt(written, wire.Played)
}

func TestListenExplainsWhatIsWrong(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	out := rigtest.Must(rig.PluginBinary.Run("--home", home, "listen", "--voice", "text"))(t)
	wantInOrder(t, out.Stdout, "ask your care team", "unsay join")
	for flags, hint := range map[string]string{
		"--rate 0": "from 80 to 400", "--listener ../x": "--listener", "--voice text --audio-file " + filepath.Join(home, "a.wav"): "no audio",
	} {
		out, _ := rig.PluginBinary.Run(append([]string{"--home", home, "listen"}, strings.Fields(flags)...)...)
		wantEqual(t, "the exit code of "+flags, out.Code, 1)
		wantInOrder(t, out.Stderr, hint)
	}
}

func TestListenSendsTheListenerOfARevokedDeviceToTheirCareTeam(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	l.told(walking, toTheGate)
	rigtest.Check(t, l.Clinic.Revoke(rigtest.Must(l.Clinic.FindDevice(rigtest.DeviceLabel, l.ID))(t)))
	l.shows("revoked")
	l.types(walking)
	l.next("ask your care team").finish()
	wantAbsent(t, l.screen.String(), "no such topic")
}

func TestDeliveredMeansToldNotByAReadingThatWasKilled(t *testing.T) {
	s := listenScene(t)
	s.Publish(walking, toTheGate)
	l := s.listen(listenEngine)
	l.asks(walking)
	l.next(toTheGate)
	receiptsBecome(t, s.Patient, "not_told: playing")
	rigtest.Check(t, rigtest.Must(os.FindProcess(l.plugin()))(t).Kill())
	l.Kill()
	receiptsBecome(t, s.Patient, "not_told: interrupted")
}

func TestListenAsksBeforeItSpeaksAGuess(t *testing.T) {
	s := listenScene(t)
	s.Publish(woundCare, keepItDry)
	l := s.listen(listenEngine)
	l.shows("1  wound care\n")
	for n, answer := range []string{"no", "Yes"} {
		l.types("Must the dressing stay dry?")
		l.next(emergency, "wound care").finish()
		rigtest.Until(t, "the question", func() bool { return strings.Count(l.screen.String(), "Did you mean wound care?") == n+1 })
		wantAbsent(t, l.screen.String(), keepItDry)
		l.types(answer)
	}
	l.next(keepItDry).finish()
	l.types("again")
	l.next(keepItDry).finish()
}
