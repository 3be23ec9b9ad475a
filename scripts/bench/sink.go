package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// The audio is espeak-ng's: 16-bit samples at 22,050 Hz.
const (
	wavHeader    = 44
	bytesASecond = 44100
	opening      = bytesASecond / 5 // enough to recognise an utterance by
	audible      = 328              // 1% of full scale
)

// sink watches a WAV file that is written at the pace of speech, as a loudspeaker
// that plays each piece from when it arrives and cannot take one back.
type sink struct {
	path   string
	pieces []piece
	audio  []byte // once read
}

// piece is the audio from one offset to another, and when it was first seen.
type piece struct {
	from, to int
	at       time.Time
}

func playingTime(size int) time.Duration { return time.Duration(size) * time.Second / bytesASecond }

// written is how much audio the file holds now, and size how much watch has seen.
func (s *sink) written() int {
	info, err := os.Stat(s.path)
	if err != nil {
		return 0 // watch will run out of patience
	}
	return int(info.Size()) - wavHeader
}

func (s *sink) size() int {
	if len(s.pieces) == 0 {
		return 0
	}
	return s.pieces[len(s.pieces)-1].to
}

// watch notes each piece until done. It can only see one late.
func (s *sink) watch(what string, done func() bool) error {
	for deadline := time.Now().Add(rig.Patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if size := s.written(); size > s.size() {
			s.pieces = append(s.pieces, piece{s.size(), size, time.Now()})
		}
		if done() {
			return nil
		}
	}
	return fmt.Errorf("waited %s for the audio of %s", rig.Patience, what)
}

func (s *sink) read() error {
	wav, err := os.ReadFile(s.path)
	if err == nil {
		s.audio = wav[wavHeader:][:s.size()]
	}
	return err
}

// gap checks that the audio is part of answer and then the start of retraction. It
// returns when the one's last sample ended, and when the other's first audible one played.
func (s *sink) gap(answer, retraction []byte) (silence, sound time.Time, err error) {
	cut := bytes.Index(s.audio, retraction[:opening])
	if cut <= 0 || cut >= len(answer) || !bytes.HasPrefix(answer, s.audio[:cut]) || !bytes.HasPrefix(retraction, s.audio[cut:]) {
		return silence, sound, errors.New("the audio is not part of the answer followed by the retraction")
	}
	holding := func(offset int) piece {
		return s.pieces[slices.IndexFunc(s.pieces, func(p piece) bool { return offset < p.to })]
	}
	last := holding(cut - 1)
	silence = last.at.Add(playingTime(cut - last.from))
	lead := 0
	for ; lead < opening; lead += 2 {
		if level := int16(binary.LittleEndian.Uint16(retraction[lead:])); level >= audible || level <= -audible {
			break
		}
	}
	resumed := slices.MaxFunc([]time.Time{silence, holding(cut).at}, time.Time.Compare)
	return silence, resumed.Add(playingTime(lead)), nil
}
