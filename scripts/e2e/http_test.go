package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// httpTold returns a plugin whose listener has been told to walk to the gate.
func httpTold(t *testing.T, era rig.Era) *httpPlugin {
	t.Helper()
	p := hostScene(t).serveHTTP()
	p.Publish(walking, toTheGate)
	wantWords(t, p.asks(era, walking), toTheGate)
	return p
}

// owes changes those words, and waits until the plugin knows.
func (p *httpPlugin) owes() {
	p.t.Helper()
	c := p.connect(rig.Modern)
	c.subscribe(rig.Corrections)
	p.Publish(walking, toTheShop)
	c.wantUpdate(rig.Corrections)
}

func TestOnceOverHTTPWithANewSessionForEachCall(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		p := httpTold(t, era)
		p.Publish(walking, toTheShop)
		p.wantChange(p.asks(era, walking), walking, toTheGate, toTheShop)
		wantWords(t, p.asks(era, walking), toTheShop)

		p.Kill()
		p.Publish(walking, toThePark)
		again := p.serveHTTP()
		wantEqual(t, "the token after a restart", again.token, p.token)
		p.wantChange(again.asks(era, walking), walking, toTheShop, toThePark)
		p.start(rig.HostConfig{}).nothingOwed() // stdio has the same ledger
	})
}

func TestOnceOverHTTPAmongConcurrentSessionsOfBothEras(t *testing.T) {
	t.Parallel()
	p := httpTold(t, rig.Legacy)
	for _, words := range []string{toTheShop, toThePark, toTheGate} {
		p.Publish(walking, words)
		var corrections atomic.Int64
		var calls sync.WaitGroup
		for i := range 16 {
			calls.Go(func() {
				reply, err := p.once(rig.Eras[i%2], "whats_changed", map[string]any{})
				wantEqual(t, "the error", err, nil)
				corrections.Add(int64(len(reply.Corrections)))
			})
		}
		calls.Wait()
		last := p.asks(rig.Modern, walking) // in case the relay was too slow for all of those
		wantEqual(t, "the number of corrections to "+words, int(corrections.Load())+len(last.Corrections), 1)
	}
}

func TestNeverMissedOverHTTPBySubscribers(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		p := hostScene(t).serveHTTP("UNSAY_PLAYBACK_REPORTS=true")
		p.Publish(walking, toTheGate)
		p.asks(era, walking)
		c := p.connect(era)
		report := func(reply rig.Reply, outcome string) {
			rigtest.Must(p.once(era, "report_playback", map[string]any{"id": reply.PlaybackID, "outcome": outcome}))(t)
		}
		c.subscribe(rig.Corrections)
		p.Publish(walking, toTheShop)
		c.wantUpdate(rig.Corrections)
		report(c.read(rig.Corrections), "interrupted")
		c.wantUpdate(rig.Corrections) // though another session reported

		late := p.connect(era)
		late.subscribe(p.URI(walking))
		late.wantUpdate(p.URI(walking))
		rigtest.Check(t, late.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: p.URI(walking)}))
		retraction := late.read(rig.Corrections)
		p.wantChange(retraction, walking, toTheGate, toTheShop)
		report(retraction, "finished")
		wantNoCorrection(t, c.read(rig.Corrections))
	})
}

func TestHTTPRefusesASubscriptionThatCouldNeverFire(t *testing.T) {
	t.Parallel()
	p := httpTold(t, rig.Legacy)
	err := p.connect(rig.Legacy).Subscribe(t.Context(), &mcp.SubscribeParams{URI: p.URI(walking) + "/"})
	wantInOrder(t, fmt.Sprint(err), "use "+p.URI(walking))

	body, headers := httpModern("subscriptions/listen", "", `"notifications":{"resourceSubscriptions":["`+p.URI(walking)+`/"]},`)
	events := p.send(http.MethodPost, body, headers...).text()
	wantInOrder(t, events, "acknowledged", `"result"`)
	wantAbsent(t, events, walking)
}

func TestNeverMissedOverHTTPWhenTheStreamIsLateOrLost(t *testing.T) {
	t.Parallel()
	p := httpTold(t, rig.Legacy)
	session := p.session()
	p.send(http.MethodPost, `{"jsonrpc":"2.0","id":2,"method":"resources/subscribe","params":{"uri":"unsay://corrections"}}`, session...)
	p.owes()
	first := p.send(http.MethodGet, "", session...)
	wantInOrder(t, first.event(), "resources/updated", rig.Corrections)
	second := p.send(http.MethodGet, "", session...)
	wantInOrder(t, second.event(), "resources/updated", rig.Corrections)
	first.text() // it has been ended
	wantEqual(t, "the status of DELETE", p.send(http.MethodDelete, "", session...).status, http.StatusNoContent)
	second.text()
	wantEqual(t, "the status after it", p.send(http.MethodPost, httpPing, session...).status, http.StatusNotFound)
}

func TestNeverMissedOverHTTPByAClientThatHangsUp(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		p := httpTold(t, era)
		p.owes()
		body, headers := httpModern("tools/call", "list_topics", `"name":"list_topics",`)
		if era == rig.Legacy {
			body, headers = `{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"list_topics"}}`, p.session()
		}
		p.link.SetDelay(400 * time.Millisecond) // it hangs up while the plugin asks the relay
		r := p.request(t.Context(), http.MethodPost, body, headers...)
		conn := rigtest.Must(net.Dial("tcp", r.URL.Host))(t)
		rigtest.Check(t, r.Write(conn))
		rigtest.Check(t, conn.Close())
		rigtest.Check(t, p.Stop()) // which waits for the request
		p.link.SetDelay(0)
		p.wantChange(p.serveHTTP().asks(era, walking), walking, toTheGate, toTheShop)
	})
}

func TestNeverMissedOverHTTPWhenTheListenerTalksOverTheRetraction(t *testing.T) {
	t.Parallel()
	p := httpTold(t, rig.Legacy)
	p.owes()
	mine, other := p.session(), p.session()
	const read = `{"jsonrpc":"2.0","id":7,"method":"resources/read","params":{"uri":"unsay://corrections"}}`
	wantInOrder(t, p.send(http.MethodPost, read, mine...).text(), stopPhrase)
	p.send(http.MethodPost, rig.Cancellation(7), other...)
	wantNoCorrection(t, p.connect(rig.Legacy).read(rig.Corrections))
	wantEqual(t, "a notification's status", p.send(http.MethodPost, rig.Cancellation(7), mine...).status, http.StatusAccepted)
	p.wantChange(p.asks(rig.Modern, walking), walking, toTheGate, toTheShop)
}

func TestHTTPAClientThatStopsReadingHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	p := httpTold(t, rig.Legacy)
	// The reply repeats the id, so a few fill the socket while they hold the turn.
	body, session := `{"jsonrpc":"2.0","id":"`+strings.Repeat("x", 900_000)+`","method":"ping"}`, p.session()
	conn := rigtest.Must(net.Dial("tcp", p.request(t.Context(), http.MethodPost, "").URL.Host))(t)
	defer conn.Close()
	// Small buffers, so that a write blocks soon, and never for long behind a plugin that is only slow.
	rigtest.Check(t, errors.Join(conn.(*net.TCPConn).SetReadBuffer(64<<10), conn.(*net.TCPConn).SetWriteBuffer(64<<10)))
	var deadline time.Time
	for err := error(nil); err == nil; err = p.request(t.Context(), http.MethodPost, body, session...).Write(conn) {
		deadline = time.Now().Add(rig.Patience)
		rigtest.Check(t, conn.SetDeadline(deadline))
	}
	wantEqual(t, "cut off by the plugin", time.Now().Before(deadline), true)
	p.Publish(walking, toTheShop)
	p.wantChange(p.asks(rig.Modern, walking), walking, toTheGate, toTheShop)
}

func TestHTTPBoundsSessionsAndStreams(t *testing.T) {
	t.Parallel()
	p := (&scene{t: t, home: t.TempDir()}).serveHTTP()
	forgotten, listening := p.session(), p.session()
	stream := p.send(http.MethodGet, "", listening...)
	for range 130 {
		p.session()
	}
	wantEqual(t, "the idlest session's status", p.send(http.MethodPost, httpPing, forgotten...).status, http.StatusNotFound)
	wantEqual(t, "a listening session's status", p.send(http.MethodPost, httpPing, listening...).status, http.StatusOK)

	body, headers := httpModern("subscriptions/listen", "", `"notifications":{"resourceSubscriptions":["unsay://corrections"]},`)
	ctx, hangUp := context.WithCancel(t.Context())
	for range 63 {
		wantInOrder(t, p.do(p.request(ctx, http.MethodPost, body, headers...)).event(), "acknowledged")
	}
	wantEqual(t, "one stream too many", p.send(http.MethodPost, body, headers...).status, http.StatusServiceUnavailable)
	wantEqual(t, "a call meanwhile", p.send(http.MethodPost, httpPing, listening...).status, http.StatusOK)
	hangUp()
	var listen httpAnswer
	rigtest.Until(t, "a stream to be free", func() bool {
		listen = p.send(http.MethodPost, body, headers...)
		return listen.status == http.StatusOK
	})
	wantEqual(t, "X-Accel-Buffering", listen.header.Get("X-Accel-Buffering"), "no")

	if p.Signal(syscall.SIGTERM) == nil { // Windows can only kill
		wantInOrder(t, listen.text(), "acknowledged", `"result"`)
		stream.text()
		rigtest.Check(t, p.Wait())
	}
}
