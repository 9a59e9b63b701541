package quota

import (
	"net/http"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAQuotaCountsByNetworkAndForgetsAfterAnHour(t *testing.T) {
	q, noon := Quota{PerAddress: 1, Total: 2}, time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	take := func(from, key string, minutes time.Duration) time.Duration {
		return q.Take(netip.MustParseAddr(from), key, noon.Add(minutes*time.Minute))
	}
	assert.Zero(t, take("2001:db8::1", "a", 0))
	assert.Equal(t, 50*time.Minute, take("2001:db8::2", "b", 10))
	assert.Zero(t, take("2001:db8:0:1::1", "b", 10))
	assert.Equal(t, 40*time.Minute, take("192.0.2.1", "c", 20))
	assert.Zero(t, take("192.0.2.1", "a", 20))
	assert.Zero(t, take("2001:db8::2", "c", 60))
	assert.Len(t, q.taken, 2)
}

func TestOnlyATrustedProxyNamesTheSender(t *testing.T) {
	proxies := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	for _, c := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"192.0.2.1:1", []string{"198.51.100.1"}, "192.0.2.1"},
		{"10.0.0.1:1", nil, "10.0.0.1"},
		{"10.0.0.1:1", []string{"198.51.100.1, unknown"}, "10.0.0.1"},
		{"10.0.0.1:1", []string{"198.51.100.1, 192.0.2.1", "10.0.0.2"}, "192.0.2.1"},
		{"[::ffff:10.0.0.1]:1", []string{"192.0.2.1:5000"}, "192.0.2.1"},
	} {
		assert.Equal(t, c.want, Sender(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": c.forwarded}}, proxies).String(), c)
	}
}
