//go:build linux

package e2e

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

const listenWAVHeader = 44

// A recording is listen with the real espeak-ng, which plays into a file.
type recording struct {
	*listening
	file string
}

func listenRecording(t *testing.T, engine string) recording {
	t.Helper()
	needEspeak(t)
	file := filepath.Join(t.TempDir(), "heard.wav")
	return recording{listenScene(t).listen(engine, "--audio-file", file, "--rate", "400"), file}
}

const listenRealEngine = `exec espeak-ng "$@"`

// audio is all that has been played.
func (r recording) audio() []byte {
	data := rigtest.Must(os.ReadFile(r.file))(r.t)
	return data[listenWAVHeader:]
}

// spoken is what espeak-ng makes of text, by itself.
func (r recording) spoken(text string) []byte {
	return []byte(runEspeak(r.t, text, "--stdout", "-s", "400"))[listenWAVHeader:]
}

// awaitAudio waits for a quarter of a second of the nth utterance.
func (r recording) awaitAudio(n int) {
	r.t.Helper()
	rigtest.Until(r.t, "the words", func() bool { return strings.Count(r.screen.String(), "Unsay: ") == n })
	before := len(r.audio())
	rigtest.Until(r.t, "their audio", func() bool { return len(r.audio()) > before+11025 })
}

// lines returns the utterances on the screen.
func (r recording) lines() (lines []string) {
	for line := range strings.Lines(r.screen.String()) {
		if words, ok := strings.CutPrefix(strings.TrimSpace(line), "Unsay: "); ok {
			lines = append(lines, words)
		}
	}
	return lines
}

// wantPlayed checks that the file is exactly the utterances on the screen: part of
// each that is marked as stopped, and all of the others. It returns them.
func (r recording) wantPlayed(cut ...bool) []string {
	r.t.Helper()
	r.leaves()
	data := rigtest.Must(os.ReadFile(r.file))(r.t)
	rest, lines := data[listenWAVHeader:], r.lines()
	wantEqual(r.t, "the header's length of audio", int(binary.LittleEndian.Uint32(data[40:])), len(rest))
	if len(lines) != len(cut) {
		r.t.Fatalf("want %d utterances, got %q", len(cut), lines)
	}
	// From the end, since a cut one is found by its opening.
	for i := len(lines) - 1; i >= 0; i-- {
		words, stopped := strings.CutSuffix(lines[i], " [stopped]")
		whole := r.spoken(words)
		at := bytes.LastIndex(rest, whole[:8000])
		if at < 0 || !bytes.HasPrefix(whole, rest[at:]) {
			r.t.Fatalf("the audio is not what espeak-ng makes of %q", words)
		}
		wantEqual(r.t, "a strict prefix of the audio of "+words, len(rest[at:]) < len(whole), cut[i])
		wantEqual(r.t, "the stop mark on "+words, stopped, cut[i])
		rest, lines[i] = rest[:at], words
	}
	wantEqual(r.t, "the bytes of other audio", len(rest), 0)
	return lines
}

// listenLongWalk takes over half a minute to say, and its opening is not repeated.
var listenLongWalk = "Begin slowly. " + strings.Repeat("Walk to the gate and back. ", 60) + "Then sit."

func TestListenAudioIsCutMidSentenceAndTheRetractionPlayedWhole(t *testing.T) {
	r := listenRecording(t, listenRealEngine)
	r.Publish(walking, listenLongWalk)
	r.asks(walking)
	r.awaitAudio(1)
	r.receipt(r.Publish(walking, toTheShop), wire.Played)
	lines := r.wantPlayed(true, false)
	wantInOrder(t, lines[0], listenLongWalk)
	wantInOrder(t, lines[1], stopPhrase, quoted(toTheShop))
}

func TestListenAudioOfARetractionIsCutByASecondChangeAndByTyping(t *testing.T) {
	r := listenRecording(t, listenRealEngine)
	r.Publish(woundCare, keepItDry)
	first := r.Publish(walking, toTheGate)
	r.asks(walking)
	r.receipt(first, wire.Played)
	r.Publish(walking, listenLongWalk)
	r.awaitAudio(2)
	last := r.Publish(walking, toThePark)
	r.awaitAudio(3)
	r.types("")
	r.awaitAudio(4)
	r.Publish(woundCare, mayShower) // never spoken, so it cuts nothing
	r.receipt(last, wire.Played)
	wantInOrder(t, r.wantPlayed(false, true, true, false)[3], stopPhrase, quoted(toThePark))
}

// https://github.com/pipecat-ai/pipecat/issues/3986
func TestHostReportOldAudioNeverPlaysAfterAnEarlyInterruption(t *testing.T) {
	// The engine is slow to start: it waits for the test, and only then runs espeak-ng.
	r := listenRecording(t, strings.Replace(listenEngine, "|| exit 0", `|| exec espeak-ng "$@" < $$.text`, 1))
	r.Publish(walking, toTheGate)
	r.asks(walking)
	stale := r.next(toTheGate)
	change := r.Publish(walking, toTheShop)
	fresh := r.next(toTheShop)
	stale.wantCut()
	fresh.end(`exec espeak-ng "$@" < $$.text`)
	r.receipt(change, wire.Played)
	wantAbsent(t, r.wantPlayed(false)[0], stopPhrase)
	wantAbsent(t, r.screen.String(), toTheGate)
}

func TestListenAudioReadsMarkupAloud(t *testing.T) {
	r := listenRecording(t, listenRealEngine)
	// A soft hyphen does not stop espeak-ng from seeing two brackets.
	written := r.Publish(walking, "Do [[n0t]] or [\u00ad[n0t]] <sub alias='run'>go</sub>", rig.AcceptWording)
	r.asks(walking)
	r.receipt(written, wire.Played)
	r.leaves()
	if !bytes.HasSuffix(r.audio(), r.spoken("Do ((n0t)) or (\u00ad(n0t)) <sub alias='run'>go</sub>")) {
		t.Errorf("the audio is not the text read as text: %q", r.lines())
	}
}
