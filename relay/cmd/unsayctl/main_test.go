package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/unsay/unsay/internal/manual"
)

type outcome struct {
	code     int
	out, log string
}

func ctl(t *testing.T, h home, stdin string, args ...string) outcome {
	t.Helper()
	var out, log strings.Builder
	code := run(t.Context(), append([]string{"--home", string(h)}, args...), strings.NewReader(stdin), &out, &log)
	return outcome{code, out.String(), log.String()}
}

func TestEveryCommandsHelpOpensWithAnExampleThatParses(t *testing.T) {
	words := regexp.MustCompile(`'[^']*'|\S+`)
	for _, command := range newParser(&cli{}).Model.Leaves(false) {
		got := ctl(t, home(t.TempDir()), "", append(strings.Fields(command.Path()), "--help")...)
		first, _, _ := strings.Cut(got.out, "\n")
		example, ok := strings.CutPrefix(first, "Example: unsayctl ")
		if got.code != 0 || !ok || !strings.HasPrefix(example, command.Path()) {
			t.Errorf("%s: %+v", command.Path(), got)
		}
		args := words.FindAllString(example, -1)
		for i := range args {
			args[i] = strings.Trim(args[i], "'")
		}
		if _, err := newParser(&cli{}).Parse(args); err != nil {
			t.Errorf("%s: %v", example, err)
		}
	}
}

func TestEveryFlagHasAVariable(t *testing.T) {
	_ = kong.Visit(newParser(&cli{}).Model, func(node kong.Visitable, next kong.Next) error {
		if flag, ok := node.(*kong.Flag); ok && flag.Name != "help" && flag.Name != "version" && (len(flag.Envs) != 1 || !strings.HasPrefix(flag.Envs[0], "UNSAY_")) {
			t.Errorf("--%s has the variables %v", flag.Name, flag.Envs)
		}
		return next(nil)
	})
}

func TestTheReferenceHasEveryCommandAndFlag(t *testing.T) {
	manual.Commands(t, newParser(&cli{}).Model)
}

func TestAVariableMeantForSomethingElseChangesNothing(t *testing.T) {
	for name, value := range map[string]string{"UNSAY_PATIENT": "ada", "UNSAY_VERSION": "1.2.3", "UNSAY_YES": "true"} {
		t.Setenv(name, value)
	}
	var c cli
	for _, args := range [][]string{{"revoke", "someone"}, {"patient", "erase", "ada"}} {
		if _, err := newParser(&c).Parse(args); err != nil || c.Revoke.Patient != "" || c.Patient.Erase.Yes {
			t.Errorf("%v: %v, %+v", args, err, c)
		}
	}
}

func TestInviteAuthorTakesSeveralPatientsInAnyForm(t *testing.T) {
	var c cli
	_, err := newParser(&c).Parse([]string{"invite", "author", "--patient", "Ada,bob", "--patient", "cy", "Di B", "--label", "x"})
	if got := c.Invite.Author; err != nil || len(got.Patient) != 3 || got.Patient[0] != "ada" || len(got.More) != 1 || got.More[0] != "di_b" {
		t.Errorf("%+v, %v", got, err)
	}
}
