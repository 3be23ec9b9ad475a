package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"

	"golang.org/x/term"

	"github.com/unsay/unsay/plugin/internal/speaker"
	"github.com/unsay/unsay/shared/record"
)

type listenCommand struct {
	Listener  string       `help:"Whose ledger to keep, where several people use this device." default:"default" env:"UNSAY_LISTENER" placeholder:"NAME"`
	Voice     string       `help:"system speaks aloud, text shows a word at a time, and auto is system where that works." enum:"auto,system,text" default:"auto" env:"UNSAY_VOICE"`
	Rate      speaker.Rate `help:"Words a minute, from 80 to 400." default:"160" env:"UNSAY_RATE"`
	AudioFile string       `help:"Send espeak-ng's audio to this WAV file, at the pace of speech, instead of a loudspeaker." type:"path" env:"UNSAY_AUDIO_FILE" placeholder:"FILE"`
}

func (c listenCommand) Run(env environment) error {
	listener, err := record.ParseID(c.Listener)
	if err != nil {
		return fmt.Errorf("--listener: %w", err)
	}
	if c.Rate < speaker.SlowestRate || c.Rate > speaker.FastestRate {
		return fmt.Errorf("--rate must be from %d to %d words a minute", speaker.SlowestRate, speaker.FastestRate)
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program, to run its serve command: %w", err)
	}
	voice, err := c.voice(env)
	if err != nil {
		return err
	}
	if recorder, ok := voice.(*speaker.Recorder); ok {
		defer recorder.Close()
	}
	// The plugin shares the screen, where routine news would break up the words.
	level := env.logLevel
	if level == slog.LevelInfo {
		level = slog.LevelError
	}
	keyboard, ok := env.stdin.(*os.File)
	return speaker.Run(env.ctx, speaker.Config{
		Plugin: func() *exec.Cmd {
			cmd := exec.Command(self, "serve", "--playback-reports", "--home="+string(env.home), "--listener="+listener, "--log-level="+level.String())
			cmd.Env, cmd.Stderr = append(os.Environ(), "UNSAY_HTTP="), env.stderr
			return cmd
		},
		Voice: voice, Keyboard: env.stdin, Screen: speaker.NewScreen(env.stdout, ok && term.IsTerminal(int(keyboard.Fd()))),
	})
}

func (c listenCommand) voice(env environment) (speaker.Voice, error) {
	switch {
	case c.AudioFile != "" && c.Voice == "text":
		return nil, errors.New("--voice text makes no audio; leave out either it or --audio-file")
	case c.AudioFile != "":
		return speaker.NewRecorder(env.ctx, c.AudioFile, c.Rate)
	case c.Voice == "text":
		return speaker.PacedText(c.Rate), nil
	}
	voice, err := speaker.SystemVoice(env.ctx, c.Rate)
	switch {
	case err == nil:
		return voice, nil
	case c.Voice == "system":
		return nil, fmt.Errorf("cannot speak aloud: %w; --voice text needs no sound", err)
	}
	fmt.Fprintf(env.stderr, "No sound, so the words will only be shown: %s.\n", err)
	return speaker.PacedText(c.Rate), nil
}
