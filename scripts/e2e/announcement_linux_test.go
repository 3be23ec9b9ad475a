package e2e

import (
	"testing"

	"github.com/unsay/unsay/shared/wire"
)

func TestListenSpeaksAnAnnouncementUnasked(t *testing.T) {
	l := listenScene(t).listen(listenEngine)
	l.told(walking, toTheGate)
	written := l.Publish(tablets, takeNone, tellNow)
	l.next("A message from", "about tablets", takeNone).finish()
	l.receipt(written, wire.Played)
	l.saysNoMore()
}
