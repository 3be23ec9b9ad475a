package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
)

func TestDemoStopsRetractsAndCorrectsAPollingHost(t *testing.T) {
	var out strings.Builder
	if err := run(t.Context(), []string{"--pace", "0"}, &out, io.Discard); err != nil {
		t.Fatalf("%v, after:\n%s", err, &out)
	}
	said := strings.Join(strings.Fields(out.String()), " ")
	for _, pattern := range []string{
		`fictional`,
		`Assistant Partial weight-bearing on the [^—]*— Physio`,
		`Assistant Wait — don’t do that\..*“Partial weight-bearing on the operated leg\.”.*“Full weight-bearing as tolerated\.”`,
		`\d ms to the stop.* Receipt Delivered: played to the end\. 2\.`,
		`Assistant Full weight-bearing as tolerated\. [^—]* Physio \(meanwhile`,
		`Assistant Wait — [^“]*about exercises.*“Do ten heel slides.*“Do five heel slides.* Receipt Given to the assistant`,
		`to be told now\) Assistant A message from your doctor about ibuprofen: “Stop taking ibuprofen today\.” Receipt Delivered: played`,
	} {
		if !regexp.MustCompile(pattern).MatchString(said) {
			t.Errorf("nothing matches %s in:\n%s", pattern, &out)
		}
	}
}
