package history

import "testing"

func TestHeardAsWrittenCatchesBrokenHistories(t *testing.T) {
	for spoken, broken := range map[string]bool{
		"Do not lift 2 kilograms.":  false,
		"":                          true,
		"Do not lift 2 kg.":         true,
		"Do lift 2 kilograms.":      true,
		"Do not lift 20 kilograms.": true,
		"Do not lift 2.":            true,
	} {
		s := newStory()
		s.ask(s.write("Do not lift 2 kg.")).Spoken = &spoken
		found := s.check().Violations
		if (len(found) > 0) != broken || broken && found[0].Guarantee != HeardAsWritten {
			t.Errorf("%q: found %+v", spoken, found)
		}
	}
}
