package speaker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"
)

// Where things are in the header of a PCM WAV file.
const (
	wavRIFFSize = 4
	wavByteRate = 28
	wavDataSize = 40
	wavHeader   = 44
)

// beat is how much audio is written at once, and so how late a cut can be.
const beat = 20 * time.Millisecond

// Recorder is espeak-ng with a WAV file for a loudspeaker. It writes at the pace of
// speech, so the file holds what would have been heard, without the silences between.
type Recorder struct {
	engine engine
	file   *os.File
	header [wavHeader]byte
	size   int64 // of the audio so far
}

// NewRecorder replaces the file at path. It is private, since it will hold a care plan.
func NewRecorder(ctx context.Context, path string, rate Rate) (*Recorder, error) {
	r := &Recorder{engine: espeak(rate)}
	cmd, verdict := r.engine.command(ctx, ".", "--stdout")
	sample, err := cmd.Output()
	if err = verdict(err); err != nil {
		return nil, fmt.Errorf("an audio file needs espeak-ng: %w", err)
	}
	if copy(r.header[:], sample); string(r.header[wavDataSize-4:wavDataSize]) != "data" || r.byteRate() == 0 {
		return nil, errors.New("espeak-ng did not produce WAV audio; check that it is installed with its voices")
	}
	if r.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
		return nil, err
	}
	if err := r.append(nil); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close closes the file, which is valid at every moment.
func (r *Recorder) Close() error { return r.file.Close() }

func (r *Recorder) byteRate() time.Duration {
	return time.Duration(binary.LittleEndian.Uint32(r.header[wavByteRate:]))
}

func (r *Recorder) append(audio []byte) error {
	size := r.size + int64(len(audio))
	if size > math.MaxUint32-wavHeader {
		return errors.New("the audio file has reached the 4 GiB that WAV allows; start another")
	}
	if _, err := r.file.WriteAt(audio, wavHeader+r.size); err != nil {
		return err
	}
	r.size = size
	binary.LittleEndian.PutUint32(r.header[wavRIFFSize:], uint32(size+wavHeader-8))
	binary.LittleEndian.PutUint32(r.header[wavDataSize:], uint32(size))
	_, err := r.file.WriteAt(r.header[:], 0)
	return err
}

// Say implements Voice.
func (r *Recorder) Say(ctx context.Context, text string, show func(string)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	cmd, verdict := r.engine.command(ctx, text, "--stdout")
	audio, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return verdict(err)
	}
	defer context.AfterFunc(ctx, func() { _ = audio.Close() })()
	if err := r.play(ctx, audio, func() { show(text) }); err != nil {
		cancel()
		_ = cmd.Wait() // it was killed
		return err
	}
	return verdict(cmd.Wait())
}

func (r *Recorder) play(ctx context.Context, audio io.Reader, begin func()) error {
	_, err := io.CopyN(io.Discard, audio, wavHeader)
	chunk := make([]byte, (r.byteRate()*beat/time.Second)&^1) // whole 16-bit samples
	var due time.Time
	for err == nil {
		var n int
		if n, err = io.ReadFull(audio, chunk); n == 0 || ctx.Err() != nil {
			break
		}
		if due.IsZero() {
			begin()
			due = time.Now()
		}
		if err := r.append(chunk[:n&^1]); err != nil {
			return err
		}
		due = due.Add(time.Duration(n) * time.Second / r.byteRate())
		sleep(ctx, time.Until(due))
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case due.IsZero():
		return errors.New("espeak-ng produced no audio")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil
	}
	return err
}
