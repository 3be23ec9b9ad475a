package speaker

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// engine is a speech program. Its arguments are fixed, and text reaches it only on stdin.
type engine struct {
	program string
	args    []string
}

// espeak leaves out -m, so that SSML is read as text.
func espeak(rate Rate) engine {
	return engine{"espeak-ng", []string{"--stdin", "-b", "1", "-s", strconv.Itoa(int(rate))}}
}

// sapiScript is constant, so PowerShell never parses an instruction. Speak, unlike
// SpeakSsml and the COM voice, takes a string as plain text.
const sapiScript = `$ErrorActionPreference = 'Stop'; Add-Type -AssemblyName System.Speech; ` +
	`$voice = New-Object System.Speech.Synthesis.SpeechSynthesizer; $voice.SetOutputToDefaultAudioDevice(); $voice.Rate = %d; ` +
	`$text = New-Object System.IO.StreamReader([Console]::OpenStandardInput(), [System.Text.Encoding]::UTF8); $voice.Speak($text.ReadToEnd())`

func systemEngine(goos string, rate Rate) engine {
	switch goos {
	case "darwin":
		return engine{"say", []string{"-r", strconv.Itoa(int(rate)), "-f", "-"}}
	case "windows":
		// SAPI's scale runs from -10 to 10: about a third to three times 160 words a minute.
		step := int(math.Round(10 * math.Log(float64(rate)/160) / math.Log(3)))
		return engine{"powershell.exe", []string{"-NoProfile", "-NonInteractive", "-Command", fmt.Sprintf(sapiScript, step)}}
	}
	return espeak(rate)
}

// SystemVoice returns this system's speech engine, once it has played a silence with it.
func SystemVoice(ctx context.Context, rate Rate) (Voice, error) {
	e := systemEngine(runtime.GOOS, rate)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return e, e.Say(ctx, " ", func(string) {})
}

// Say implements Voice. There is no telling when the sound begins, so it counts from the launch.
func (e engine) Say(ctx context.Context, text string, show func(string)) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	show(text)
	cmd, verdict := e.command(ctx, text)
	return verdict(cmd.Run())
}

// command prepares the engine to say text. verdict takes the result of running it.
func (e engine) command(ctx context.Context, text string, more ...string) (cmd *exec.Cmd, verdict func(error) error) {
	var stderr bytes.Buffer
	cmd = exec.CommandContext(ctx, e.program, slices.Concat(e.args, more)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(plain(text)+"\n"), &stderr
	cmd.WaitDelay = 200 * time.Millisecond // a sound server that it started may hold the pipe
	dieWithParent(cmd)
	return cmd, func(err error) error {
		if err == exec.ErrWaitDelay { //nolint:errorlint // returned bare, and only after a clean exit
			err = nil
		}
		// espeak-ng exits with 0 when it cannot play. Its libraries also warn when all is well.
		for line := range strings.Lines(stderr.String()) {
			if strings.HasPrefix(strings.ToLower(line), "error") {
				return fmt.Errorf("%s could not play (%s); check the audio device", e.program, strings.TrimSpace(line))
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.program, err)
		}
		return nil
	}
}

// plain leaves nothing that an engine would obey. espeak-ng takes [[this]] as phonemes
// and say as a command, even with an invisible character between the brackets, so every
// square bracket becomes a round one, which is read as the same pause.
func plain(text string) string {
	return strings.NewReplacer("[", "(", "]", ")").Replace(withoutControls(text))
}
