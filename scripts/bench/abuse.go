package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	abusers     = 32
	abuseFigure = "Abuse: a bystander's retraction, p95, "
)

// abuse times a bystander's corrections while one member takes all that they can get,
// on relays that it starts for the purpose.
func (b *bench) abuse() error {
	for _, s := range []*relaySystem{{}, {embedded: true}} {
		err := s.open(b.folder())
		if err == nil {
			err = b.abuseOf(s)
		}
		if s.close(); err != nil {
			return err
		}
	}
	return nil
}

// An abuse is one worker's step, which is repeated until ctx ends. Being refused is no failure.
type abuse struct {
	key, what string
	workers   int
	step      func(ctx context.Context)
}

func (b *bench) abuseOf(s *relaySystem) error {
	prefix, where := "abuse_", "on Redis"
	if s.embedded {
		prefix, where = "embedded_abuse_", "embedded"
	}
	b.say("timing a bystander beside one greedy member, %s", where)
	abuses, page, err := b.prepareAbuses(s)
	if err != nil {
		return err
	}
	h, err := (&bench{dir: b.dir, unsay: s}).newHost(nil)
	if err != nil {
		return err
	}
	defer h.close()
	window := b.Idle / 4
	var quiet, onset sample
	beside := make([]sample, len(abuses))
	for i, a := range abuses {
		before, err := h.timeRetractionsFor(window/5, s.url())
		if err != nil {
			return err
		}
		quiet = append(quiet, before...)
		stop := a.start()
		bursting, err := h.timeRetractionsFor(window*2/5, s.url())
		if onset = append(onset, bursting...); err == nil {
			beside[i], err = h.timeRetractionsFor(window, s.url())
		}
		if stop(); err != nil {
			return fmt.Errorf("beside %s: %w", a.what, err)
		}
	}
	b.add(row{Key: prefix + "quiet", Measure: abuseFigure + "quiet, " + where, Unit: "ms", Unsay: quiet.at(95)}, target{})
	for i, a := range abuses {
		b.add(row{Key: prefix + a.key, Measure: abuseFigure + "beside " + a.what + ", " + where, Unit: "x", Unsay: beside[i].at(95) / quiet.at(95)}, atMost(1.5))
	}
	b.add(row{Key: prefix + "onset", Measure: "Abuse: a bystander's slowest retraction while a burst is spent, " + where, Unit: "ms", Unsay: onset.at(100)}, target{})
	b.add(row{Key: prefix + "page", Measure: "Abuse: a patient's page after receipts for 256 old versions, " + where, Unit: "ms", Unsay: page.at(50)}, target{})
	return nil
}

func (a abuse) start() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	for range a.workers {
		workers.Go(func() {
			for ctx.Err() == nil {
				a.step(ctx)
			}
		})
	}
	return func() {
		cancel()
		workers.Wait()
	}
}

// timeRetractionsFor leaves gaps, so that a stall weighs about as much as the time that it takes.
func (h *host) timeRetractionsFor(window time.Duration, url string) (times sample, err error) {
	for began := time.Now(); len(times) == 0 || time.Since(began) < window; time.Sleep(10 * pause) {
		took, err := h.timeRetraction(url)
		if err != nil {
			return nil, err
		}
		times = append(times, ms(took))
	}
	return times, nil
}

// prepareAbuses gives each abuse a member of its own, and times the page that one of them reads.
func (b *bench) prepareAbuses(s *relaySystem) (all []abuse, page sample, err error) {
	channels, err := s.channels(4, 4)
	if err != nil {
		return nil, nil, err
	}
	dialler, reporter, old, large := channels[0].(*patient), channels[1].(*patient), channels[2].(*patient), channels[3].(*patient)
	for i := 0; i < min(200, b.History/50) && err == nil; i++ {
		_, err = large.author.Publish(large.id, fmt.Sprint("topic", i), longInstruction())
	}
	if err != nil {
		return nil, nil, err
	}
	head, err := reporter.author.Publish(reporter.id, topic, instruction())
	if err != nil {
		return nil, nil, err
	}
	if err := old.reportOldVersions(min(256, b.History/4)); err != nil {
		return nil, nil, err
	}
	for range 5 {
		began := time.Now()
		if _, err := old.author.Receipts(context.Background(), old.id); err != nil {
			return nil, nil, err
		}
		page = append(page, ms(time.Since(began)))
	}
	return []abuse{
		{"streams", "one token dialling 1,000 streams", 4, dialler.holdStreams},
		{"receipts", "a stream of receipts", 1, func(ctx context.Context) { reporter.floodReceipts(ctx, head) }},
		{"old_versions", "32 reads of a page with 256 old versions", abusers, func(ctx context.Context) { old.get(ctx, "receipts") }},
		{"reads", "32 reads of a large plan", abusers, func(ctx context.Context) { large.get(ctx, "plan") }},
		{"syncs", "a stream syncing that plan from the start", 1, large.floodSyncs},
	}, page, nil
}

func longInstruction() string {
	return instruction() + strings.Repeat(" Rest with the leg raised.", (record.MaxTextLength-100)/26)
}

// get throws the answer away unparsed, so that the load takes little of the machine.
func (p *patient) get(ctx context.Context, route string) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, p.system.url()+"/v1/patients/"+p.id+"/"+route, nil)
	if err != nil {
		return
	}
	req.Header.Set("Authorization", "Bearer "+p.author.Token)
	if resp, err := httpClient.Do(req); err == nil {
		_, _ = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
	}
}

func (p *patient) holdStreams(ctx context.Context) {
	for range 250 {
		if stream, err := p.device.Stream(ctx, ""); err == nil {
			context.AfterFunc(ctx, func() { _ = stream.Close() })
		}
	}
	<-ctx.Done()
}

// flood sends frames on one stream as fast as the relay reads them.
func (p *patient) flood(ctx context.Context, next func(n int) wire.Frame) {
	conn, err := p.connect()
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	go func() {
		for {
			if _, _, err := conn.NextReader(); err != nil {
				return
			}
		}
	}()
	for n := 1; conn.WriteJSON(next(n)) == nil; n++ {
		continue
	}
}

func (p *patient) floodSyncs(ctx context.Context) {
	p.flood(ctx, func(n int) wire.Frame {
		time.Sleep(pause) // or filling the socket would itself take a core
		return wire.Frame{Type: wire.FrameSync, ID: uint64(n)}
	})
}

// floodReceipts fills each frame with news: half of a real topic, and half of topics that do not exist.
func (p *patient) floodReceipts(ctx context.Context, head rig.Written) {
	p.flood(ctx, func(n int) wire.Frame {
		frame := wire.Frame{Type: wire.FrameReceipts, ID: uint64(n)}
		for i := range 256 {
			r := wire.Receipt{Topic: topic, Version: head.Version, Hash: head.Hash, Listener: fmt.Sprint("l", i/4), Seq: int64(256*n + i), State: wire.Given, At: time.Now()}
			if i%2 == 0 {
				r.Topic = fmt.Sprint("imaginary", 256*n+i)
			}
			frame.Receipts = append(frame.Receipts, r)
		}
		return frame
	})
}

// reportOldVersions writes n versions, and has sixteen listeners hold a sixteenth of them each.
func (p *patient) reportOldVersions(n int) error {
	receipts := make([]wire.Receipt, 16)
	for i := range n + 1 {
		w, err := p.author.Publish(p.id, topic, longInstruction())
		if err != nil {
			return err
		}
		if r := &receipts[i%16]; i < n {
			told := append(r.Told, wire.Told{Version: w.Version, Hash: w.Hash, State: record.Active, At: w.WrittenAt})
			*r = wire.Receipt{Topic: topic, Version: w.Version, Hash: w.Hash, Listener: fmt.Sprint("l", i%16), Seq: 1, State: wire.Interrupted, At: w.WrittenAt, Owed: true, Told: told}
		}
	}
	stream, err := p.device.Stream(context.Background(), "")
	if err != nil {
		return err
	}
	defer stream.Close()
	err = stream.Write(wire.Frame{Type: wire.FrameReceipts, ID: 1, Receipts: receipts})
	for frame := (wire.Frame{}); err == nil && frame.Type != wire.FrameAck; {
		frame, err = stream.Read()
	}
	return err
}
