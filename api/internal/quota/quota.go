// Package quota bounds what strangers may send in an hour.
package quota

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

const window = time.Hour

// Quota remembers only what it has admitted, so its memory is bounded by Total however many ask.
type Quota struct {
	PerAddress, Total int

	mu sync.Mutex
	// taken is in the order of time.
	taken []entry
}

type entry struct {
	at   time.Time
	from netip.Prefix
	key  string
}

// Take admits one thing, or says how long to wait. A key that it has admitted passes again, at no cost.
func (q *Quota) Take(from netip.Addr, key string, now time.Time) (wait time.Duration) {
	bits := from.BitLen()
	if from.Is6() {
		bits = 64 // one subscriber has at least that many addresses to choose from
	}
	network, _ := from.Prefix(bits)
	q.mu.Lock()
	defer q.mu.Unlock()
	q.taken = slices.DeleteFunc(q.taken, func(e entry) bool { return now.Sub(e.at) >= window })
	var own []time.Time
	for _, e := range q.taken {
		if e.key == key {
			return 0
		}
		if e.from == network {
			own = append(own, e.at)
		}
	}
	switch {
	case len(own) > 0 && len(own) >= q.PerAddress:
		return own[0].Add(window).Sub(now)
	case len(q.taken) > 0 && len(q.taken) >= q.Total:
		return q.taken[0].at.Add(window).Sub(now)
	}
	q.taken = append(q.taken, entry{now, network, key})
	return 0
}

// Sender returns the nearest address on a request's way that is not a trusted proxy's. Anything before that in
// X-Forwarded-For is the sender's own word.
func Sender(r *http.Request, proxies []netip.Prefix) netip.Addr {
	sender := parse(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		before := parse(hop)
		if !before.IsValid() || !slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(sender) }) {
			break
		}
		sender = before
	}
	return sender
}

// parse reads an address with or without a port.
func parse(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
