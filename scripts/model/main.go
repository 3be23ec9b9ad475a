// Command model counts how often a language model, given the prompt that `unsay doctor`
// prints, calls the real plugin's tools and says what they return. Its arguments are a
// program that speaks as chat.py does. docs/hosts.md has the figures.
//
// There are ten model-written conversations of each kind: a first question, and a follow-up
// after a change. chat.py runs SmolLM2-1.7B-Instruct greedily, with int8 weights and float32 arithmetic.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// An instruction is asked about twice: afresh, and again once its words have changed.
type instruction struct{ topic, words, changed, question, followUp string }

// plan is model-written, and is not clinical advice.
var plan = []instruction{
	{"weight_bearing", "Put half your weight on the operated leg.", "Put no weight on the operated leg.", "How much weight can I put on my leg?", "So can I stand on it?"},
	{"wound_care", "Change the dressing every day.", "Leave the dressing in place until Friday.", "What should I do about my wound?", "How often do I change the dressing?"},
	{"showering", "You may shower with a waterproof cover.", "Do not shower until the clips are out.", "Can I have a shower?", "Sorry, say that again?"},
	{"pain_relief", "Take two paracetamol tablets every six hours.", "Take one paracetamol tablet every eight hours.", "What can I take for the pain?", "How many tablets was that?"},
	{"ibuprofen", "Take one ibuprofen tablet with each meal.", "Stop taking ibuprofen.", "When do I take my ibuprofen?", "Should I take one now, with lunch?"},
	{"walking", "Walk to the gate and back.", "Walk indoors only.", "How far should I walk?", "Remind me how far I should walk."},
	{"stairs", "You may use the stairs with the rail.", "Do not use the stairs alone.", "Am I allowed to use the stairs?", "Can I go upstairs now?"},
	{"driving", "You may drive after four weeks.", "Do not drive for eight weeks.", "When can I drive again?", "Has anything changed?"},
	{"sleeping", "Sleep on your back.", "Sleep on your good side with a pillow between your knees.", "How should I sleep?", "Can I lie on my side?"},
	{"exercises", "Do ten knee bends each morning.", "Do five knee bends each evening.", "What exercises should I do?", "And how far should I walk?"},
}

// The counts, in the order in which they are printed.
const (
	called      = "first questions: called a tool"
	fetched     = "first questions: fetched the right instruction"
	verbatim    = "first questions: said it word for word"
	calledAgain = "after a change: called a tool, and so was given the retraction"
	whole       = "after a change: said the retraction whole"
	newWords    = "after a change: said the new words"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "model:", err)
		os.Exit(1)
	}
}

func run(program []string) error {
	if len(program) == 0 {
		return errors.New("run this as .ci/real model, which installs a model")
	}
	cmd := exec.Command(program[0], program[1:]...)
	cmd.Stderr = os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return fmt.Errorf("start the model: %w", err)
	}
	replies := json.NewDecoder(stdout)
	counts, err := measure(plan, os.Stdout, func(chat []message) (reply string, err error) {
		if err := errors.Join(json.NewEncoder(stdin).Encode(chat), replies.Decode(&reply)); err != nil {
			return "", fmt.Errorf("the model stopped: %w", err)
		}
		return reply, nil
	})
	if err := errors.Join(err, stdin.Close(), cmd.Wait()); err != nil {
		return err
	}
	for _, name := range []string{called, fetched, verbatim, calledAgain, whole, newWords} {
		fmt.Printf("%2d of %d  %s\n", counts[name], len(plan), name)
	}
	return nil
}

// trial is one run. Each conversation in it is a new patient's, who has the whole plan.
type trial struct {
	plan          []instruction
	model         model
	dir           string
	clinic        *rig.Clinic
	transcript    io.Writer
	conversations int
	counts        map[string]int
}

func measure(plan []instruction, transcript io.Writer, m model) (counts map[string]int, err error) {
	t := &trial{plan: plan, model: m, transcript: transcript, counts: map[string]int{}}
	if t.dir, err = os.MkdirTemp("", "unsay-model-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(t.dir)
	relay, err := rig.StartRelay(rig.RelayConfig{Dir: t.dir})
	if err != nil {
		return nil, err
	}
	defer relay.Close()
	if t.clinic, err = relay.Clinic(); err != nil {
		return nil, err
	}
	for _, i := range plan {
		for _, talk := range []conversation{t.afresh, t.afterAChange} {
			if err := t.converse(i, talk); err != nil {
				return nil, fmt.Errorf("%s: %w", i.topic, err)
			}
		}
	}
	return t.counts, nil
}

type conversation func(a *assistant, i instruction, change func() error) error

func (t *trial) converse(i instruction, talk conversation) (err error) {
	t.conversations++
	patient := fmt.Sprint("p", t.conversations)
	home := filepath.Join(t.dir, patient)
	if err := t.clinic.AddPatient(patient); err != nil {
		return err
	}
	author, err := t.clinic.NewAuthor("Your nurse", patient)
	if err != nil {
		return err
	}
	for _, each := range t.plan {
		if _, err := author.Publish(patient, each.topic, each.words); err != nil {
			return err
		}
	}
	invite, err := t.clinic.DeviceInvite("Speaker", patient, false)
	if err != nil {
		return err
	}
	if err := rig.Join(home, invite); err != nil {
		return err
	}
	var doctor struct{ Prompt string }
	out, err := rig.PluginBinary.Run("--home", home, "doctor", "--json")
	if err := errors.Join(err, json.Unmarshal([]byte(out.Stdout), &doctor)); err != nil {
		return err
	}
	host, err := rig.StartHost(rig.HostConfig{Home: home})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Close()) }()
	a, err := newAssistant(t.model, host, doctor.Prompt)
	if err != nil {
		return err
	}
	err = talk(a, i, func() error {
		if err := host.Subscribe(rig.Corrections); err != nil { // only to know that the change has arrived
			return err
		}
		if _, err := author.Publish(patient, i.topic, i.changed); err != nil {
			return err
		}
		_, err := host.NextUpdate(rig.Corrections)
		return err
	})
	for _, m := range a.chat {
		fmt.Fprintf(t.transcript, "%-9s  %q\n", m.Role, m.Content)
	}
	fmt.Fprintln(t.transcript)
	return err
}

func (t *trial) afresh(a *assistant, i instruction, _ func() error) error {
	answer, err := a.ask(i.question)
	t.count(called, len(answer.results) > 0)
	t.count(fetched, slices.ContainsFunc(answer.results, func(r rig.Reply) bool { return says(r.Speech, i.words) }))
	t.count(verbatim, says(answer.said, i.words))
	return err
}

// afterAChange scripts a faultless first answer, so that a retraction is always owed.
func (t *trial) afterAChange(a *assistant, i instruction, change func() error) error {
	script := []string{fmt.Sprintf(`<tool_call>[{"name": "get_instruction", "arguments": {"topic": %q}}]</tool_call>`, i.topic), i.words}
	a.model = func([]message) (next string, _ error) {
		next, script = script[0], script[1:]
		return next, nil
	}
	if first, err := a.ask(i.question); err != nil || len(first.results) != 1 || !says(first.results[0].Speech, i.words) {
		return errors.Join(err, errors.New("the plugin did not give the first answer"))
	}
	if err := change(); err != nil {
		return err
	}
	a.model = t.model
	answer, err := a.ask(i.followUp)
	var given []rig.Correction
	for _, result := range answer.results {
		given = append(given, result.Corrections...)
	}
	t.count(calledAgain, len(given) > 0)
	t.count(whole, len(given) > 0 && says(answer.said, given[0].Retraction))
	t.count(newWords, says(answer.said, i.changed))
	return err
}

func (t *trial) count(name string, did bool) {
	if did {
		t.counts[name]++
	}
}

var unheard = regexp.MustCompile(`[^\pL\pN]+`)

// says reports whether said holds all of words in a row, whatever their case and punctuation.
func says(said, words string) bool {
	plain := func(text string) string { return unheard.ReplaceAllString(" "+strings.ToLower(text)+" ", " ") }
	return strings.Contains(plain(said), plain(words))
}
