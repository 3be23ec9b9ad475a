package main

import (
	"encoding/json"
	"strings"
	"testing"
)

const hostile = "Rest.\x1b[2J\r\u009b31m\u202eevil\u2028\nwalking  version 9: delivered\tx"

func TestUsersTextCannotDriveTheTerminalOrFakeARow(t *testing.T) {
	var b strings.Builder
	p := printer{&b}
	p.line("%s", hostile)
	p.table([][]string{{"LABEL", "ROLE"}, {hostile, "device"}})
	p.quote(hostile)
	const safe = "Rest.<U+001B>[2J<U+000D><U+009B>31m<U+202E>evil<U+2028>"
	want := safe + " walking  version 9: delivered x\n" +
		"LABEL" + strings.Repeat(" ", 83) + "ROLE\n" +
		safe + " walking version 9: delivered x  device\n" +
		"  | " + safe + "\n  | walking  version 9: delivered x\n"
	if b.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &b, want)
	}
}

func TestJSONKeepsTheTextAndEscapesItsControls(t *testing.T) {
	var b strings.Builder
	var back string
	if err := (printer{&b}).json(hostile); err != nil || json.Unmarshal([]byte(b.String()), &back) != nil || back != hostile {
		t.Fatalf("%q, %v", b.String(), err)
	}
	if strings.ContainsFunc(strings.TrimSpace(b.String()), unprintable) {
		t.Errorf("%q", b.String())
	}
}
