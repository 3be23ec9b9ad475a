package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/speech"
)

const (
	oldWords     = "Walk to the gate and back with your frame, then rest with the leg raised."
	newWords     = "Walk as far as the shop."
	wordsAMinute = "160"
)

// speaking times how soon `unsay listen` falls silent, and how soon it speaks again.
func (b *bench) speaking() error {
	b.say("cutting %d spoken answers", b.Cuts)
	answer, err := synthesise(oldWords)
	if err != nil {
		return err
	}
	retraction, err := synthesise(retractionOf(oldWords, newWords))
	if err != nil {
		return err
	}
	var silences, sounds sample
	random := rand.New(rand.NewPCG(1, 1))
	for range b.Cuts {
		// The write must not fall in step with the pieces of audio.
		heard, written, err := b.cutAnswer(time.Duration(200_000+random.IntN(200_000)) * time.Microsecond)
		if err != nil {
			return err
		}
		silence, sound, err := heard.gap(answer, retraction)
		if err != nil {
			return err
		}
		silences, sounds = append(silences, ms(silence.Sub(written))), append(sounds, ms(sound.Sub(written)))
	}
	b.add(row{Key: "listen_silence_p95", Measure: "`unsay listen`: write to silence, p95", Unit: "ms", Unsay: silences.at(95)}, atMost(30))
	b.add(row{Key: "listen_sound_p95", Measure: "`unsay listen`: write to the retraction's first sound, p95", Unit: "ms", Unsay: sounds.at(95)}, atMost(150))
	return nil
}

// synthesise returns the samples that espeak-ng makes of text by itself.
func synthesise(text string) ([]byte, error) {
	cmd := exec.Command("espeak-ng", "--stdin", "--stdout", "-b", "1", "-s", wordsAMinute)
	cmd.Stdin = strings.NewReader(speech.Verbatim(text).Spoken + "\n")
	wav, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("install espeak-ng, or leave this measure out with --only: %w", err)
	}
	if len(wav) < wavHeader+opening || binary.LittleEndian.Uint32(wav[28:]) != bytesASecond {
		return nil, errors.New("espeak-ng did not make 16-bit audio at 22,050 Hz")
	}
	return wav[wavHeader:], nil
}

// cutAnswer has a new patient ask, changes the words after some of the answer, and
// returns what was played up to the retraction's opening, and when the write began.
func (b *bench) cutAnswer(after time.Duration) (heard *sink, written time.Time, err error) {
	p, err := b.unsay.patient()
	if err != nil {
		return nil, written, err
	}
	if _, err := p.author.Publish(p.id, topic, oldWords); err != nil {
		return nil, written, err
	}
	home, err := b.enrol(p, nil)
	if err != nil {
		return nil, written, err
	}
	send, err := p.prepare(newWords)
	if err != nil {
		return nil, written, err
	}
	heard = &sink{path: filepath.Join(home, "heard.wav")}
	var screen rig.Log
	listen, keyboard, err := startListen(home, heard.path, &screen)
	if err != nil {
		return nil, written, err
	}
	defer func() {
		if err = errors.Join(err, listen.Stop()); err != nil {
			err = fmt.Errorf("%w\n%s", err, screen.String())
		}
	}()
	shows := func(text string) bool { return strings.Contains(screen.String(), text) }
	if err := rig.Until("the list of topics", func() bool { return shows(topic) }); err != nil {
		return nil, written, err
	}
	if _, err := io.WriteString(keyboard, topic+"\n"); err != nil {
		return nil, written, err
	}
	if err := heard.watch("the answer", func() bool { return heard.size() > 0 && time.Since(heard.pieces[0].at) > after }); err != nil {
		return nil, written, err
	}

	sent := make(chan error, 1)
	written = time.Now()
	go func() { sent <- send(b.unsay.url()) }()
	enough := 0 // of the audio, once the screen shows that the rest is the retraction's
	err = heard.watch("the retraction", func() bool {
		if enough == 0 && shows(retractionOf(oldWords, newWords)) {
			enough = heard.written() + opening
		}
		return enough > 0 && heard.size() >= enough
	})
	return heard, written, errors.Join(err, <-sent, heard.read())
}

func startListen(home, audio string, screen io.Writer) (*rig.Process, io.Writer, error) {
	cmd, err := rig.PluginBinary.Command("--home", home, "listen", "--audio-file", audio, "--rate", wordsAMinute)
	if err != nil {
		return nil, nil, err
	}
	cmd.Stdout, cmd.Stderr = screen, screen
	keyboard, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	process, err := rig.Start(cmd)
	return process, keyboard, err
}
