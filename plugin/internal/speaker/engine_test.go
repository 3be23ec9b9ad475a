package speaker

import (
	"io"
	"slices"
	"strings"
	"testing"
)

func TestEveryEngineGetsTextOnlyAsInertData(t *testing.T) {
	const text = "-o x'; $(a) \x01A\x1b[2J [[volm 0]] [\u00ad[h@l]] 2.5 mg\n<b/>"
	const want = "-o x'; $(a)  A (2J ((volm 0)) (\u00ad(h@l)) 2.5 mg\n<b/>\n"
	for _, goos := range []string{"linux", "darwin", "windows"} {
		e := systemEngine(goos, 160)
		cmd, _ := e.command(t.Context(), text)
		if got, _ := io.ReadAll(cmd.Stdin); string(got) != want {
			t.Errorf("%s: stdin is %q, want %q", goos, got, want)
		}
		if !slices.Equal(cmd.Args[1:], e.args) || slices.Contains(cmd.Args, "-m") {
			t.Errorf("%s: the arguments are %q", goos, cmd.Args)
		}
	}
}

func TestEveryRateIsOnSAPIsScale(t *testing.T) {
	for rate, want := range map[Rate]string{SlowestRate: "Rate = -6;", 160: "Rate = 0;", FastestRate: "Rate = 8;"} {
		if script := strings.Join(systemEngine("windows", rate).args, " "); !strings.Contains(script, want) {
			t.Errorf("at %d words a minute, want %q in %s", rate, want, script)
		}
	}
}

func TestTheScreenPassesOnNoTerminalCommand(t *testing.T) {
	var out strings.Builder
	NewScreen(&out, false).say("Rest\x1b[2J\u009b\rnow", true)
	if got := out.String(); got != "Unsay: Rest [2J  now" {
		t.Errorf("the screen got %q", got)
	}
}
