// Ear reads instructions.txt on stdin, and prints each instruction with its spoken
// form and its labels, as a line of JSON for measure.py. Run it with .ci/real ear.
package main

import (
	"bufio"
	"encoding/json"
	"log"
	"os"
	"strings"

	"github.com/unsay/unsay/shared/speech"
)

func main() {
	in, out := bufio.NewScanner(os.Stdin), json.NewEncoder(os.Stdout)
	for in.Scan() {
		text, labels, ok := strings.Cut(strings.ReplaceAll(in.Text(), "⏎", "\n"), " | ")
		if !ok {
			continue
		}
		for _, f := range speech.Check(text) {
			if f.Level == "block" {
				log.Fatalf("%q would be refused for %q, so no patient would hear it; reword it", text, f.Words)
			}
		}
		if err := out.Encode(map[string]any{"raw": text, "spoken": speech.Spoken(text), "labels": strings.Fields(labels)}); err != nil {
			log.Fatal(err)
		}
	}
	if err := in.Err(); err != nil {
		log.Fatal(err)
	}
}
