package speech

import (
	"strings"
	"testing"
	"time"
)

func TestWordsGivenByTelephoneAreNeverRecalledAsTheDevicesOwn(t *testing.T) {
	const stop = "Wait — what your care team told you yesterday about weight bearing is out of date. "
	a, b := active("Rest."), active("Walk.")
	called := func(w Words, ago time.Duration) Told { return Told{Words: w, At: noon.Add(-ago), Call: true} }
	said := func(w Words, ago time.Duration) Told { return Told{Words: w, At: noon.Add(-ago)} }
	for want, told := range map[string][]Told{
		stop + "Your care team told you “Rest.” Your physio":                           {called(a, day)},
		stop + "Your care team told you it had ended. ":                                {called(ended("Rest."), day)},
		stop + "Your care team told you it had been withdrawn. ":                       {called(withdrawn(""), day)},
		stop + "Your care team told you it had been withdrawn, with the note “Rest.” ": {called(withdrawn("Rest."), day)},
		stop + "Your care team gave you an instruction about weight bearing. ":         {called(active(strings.Repeat("z", 301)), day)},

		"Wait — what your care team told you a moment ago about weight bearing is out of date. Your care team told you “Rest.” ":      {called(a, 0)},
		"Wait — what I told you yesterday about weight bearing is out of date. I said “Rest.” Later your care team told you “Walk.” ": {said(a, day), called(b, 0)},
		"Wait — what I just told you is out of date. Earlier your care team told you “Rest.” Later I said “Walk.” ":                   {called(a, day), said(b, 0)},
		"Wait — what I told you yesterday about weight bearing is out of date. I said “Rest.” Your physio":                            {said(a, day), called(a, 0)},
		"Wait — what I told you 2 hours ago about weight bearing is out of date. I said “Rest.” Your physio":                          {called(a, day), said(a, 2*time.Hour)},
	} {
		c := correction(active("Swim."))
		c.Told = told
		if got := c.Retraction(); !strings.HasPrefix(got, want) {
			t.Errorf("got  %s\nwant %s…", got, want)
		}
	}
}
