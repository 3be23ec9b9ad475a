package announce

import (
	"testing"
	"time"
)

func TestQuietHours(t *testing.T) {
	for span, want := range map[string]string{
		"21:00-08:00":   "qqqqqqqq.............qqq",
		"13:00 – 15:00": ".............qq.........",
		"0:00-6:30":     "qqqqqqq.................",
		"none":          "........................",
	} {
		var q Quiet
		err, got := q.UnmarshalText([]byte(span)), ""
		for hour := range 24 {
			got += map[bool]string{true: "q", false: "."}[q.covers(time.Date(2027, 1, 1, hour, 0, 0, 0, time.UTC))]
		}
		if err != nil || got != want {
			t.Errorf("%s: got %s, %v", span, got, err)
		}
	}
	for _, span := range []string{"", "9pm-8am", "21:00", "08:00-08:00", "21:00-25:00"} {
		if new(Quiet).UnmarshalText([]byte(span)) == nil {
			t.Errorf("%q was accepted", span)
		}
	}
}
