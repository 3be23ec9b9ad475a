package http

import (
	"fmt"
	"testing"
)

func TestAnAddressIsLoopbackUnlessItNamesAHost(t *testing.T) {
	for address, want := range map[string]string{
		"8765": "127.0.0.1", ":8765": "127.0.0.1", "[]:8765": "127.0.0.1", "[::1]:8765": "::1", "0.0.0.0:8765": "0.0.0.0",
		"": "", "::1": "", "speaker": "", "speaker:": "", "http://speaker:8765": "", ":-1": "",
	} {
		if host, _, err := SplitAddress(address); host != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q and %v, want %q", address, host, err, want)
		}
	}
}

func TestAnUnreadOutboxStaysSmallAndKeepsTheLatestNewsLast(t *testing.T) {
	o := newOutbox()
	for range 10_000 {
		for _, news := range []string{"owed", "other", "settled", "owed"} {
			_ = o.add([]byte(news))
		}
	}
	if got := fmt.Sprintf("%s", o.take()); got != "[other settled owed]" {
		t.Errorf("the outbox holds %s", got)
	}
}
