package access

import (
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/unsay/unsay/relay/internal/cache"
)

// Limiter is a token bucket for each member or address, on this node, in bounded memory.
type Limiter struct {
	create  func() *rate.Limiter
	buckets *cache.Map[string, *rate.Limiter]
}

// NewLimiter allows each key burst events at once, and perSecond after that.
func NewLimiter(perSecond float64, burst int) *Limiter {
	return &Limiter{
		create:  func() *rate.Limiter { return rate.NewLimiter(rate.Limit(perSecond), burst) },
		buckets: cache.New[string, *rate.Limiter](32768),
	}
}

// Allow counts an event, unless key has used up its allowance.
func (l *Limiter) Allow(key string) bool { return l.buckets.Ensure(key, l.create).Allow() }

// Wait returns how long until Allow would succeed, and counts nothing.
func (l *Limiter) Wait(key string) time.Duration {
	bucket, ok := l.buckets.Get(key)
	if !ok {
		return 0
	}
	return time.Duration(max(0, 1-bucket.Tokens()) / float64(bucket.Limit()) * float64(time.Second))
}

// Proxies are the networks whose X-Forwarded-* headers are believed.
type Proxies []netip.Prefix

func (p Proxies) hold(addr netip.Addr) bool {
	for _, prefix := range p {
		if prefix.Contains(addr) {
			return true
		}
	}
	return false
}

func parseAddr(text string) netip.Addr {
	addr, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone("")
}

// Sent reports whether r came straight from one of the proxies.
func (p Proxies) Sent(r *http.Request) bool { return p.hold(parseAddr(r.RemoteAddr)) }

// Source names where a request came from: an IPv4 address, or an IPv6 /64, since
// one subscriber has a whole one. X-Forwarded-For is read from its end, and only
// as far as trusted proxies wrote it: the rest is the client's own say-so.
func (p Proxies) Source(r *http.Request) string {
	addr := parseAddr(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for i := len(hops) - 1; i >= 0 && p.hold(addr); i-- {
		next := parseAddr(strings.TrimSpace(hops[i]))
		if !next.IsValid() {
			break
		}
		addr = next
	}
	if addr.Is6() {
		return netip.PrefixFrom(addr, 64).Masked().String()
	}
	return addr.String()
}
