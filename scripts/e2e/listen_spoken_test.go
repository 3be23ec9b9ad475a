//go:build linux

package e2e

import "testing"

func TestHeardAsWrittenThroughListen(t *testing.T) {
	s := listenScene(t)
	s.Publish("dose", "Take 5 mg.")
	l := s.listen(listenEngine)
	l.asks("dose")
	first := l.next("Take 5 milligrams.")
	l.shows("Take 5 mg.")
	s.Publish("dose", "Take 1–2 mL.")
	l.next("Wait", "Take 5 milligrams.", "Take 1 to 2 millilitres.").finish()
	first.wantCut()
}
