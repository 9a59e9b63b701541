package guard

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These addresses are only compared, and never dialled.
func TestOnlyPublicAndAllowedAddressesPass(t *testing.T) {
	check := func(a Addresses, text string) error { return a.Check(netip.MustParseAddr(text)) }
	for _, private := range strings.Fields(`0.0.0.0 10.0.0.1 100.100.100.200 127.0.0.1 127.9.9.9 168.63.129.16 169.254.169.254 172.31.255.255
		192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 fe80::1%eth0 fd00:ec2::254 fec0::1
		ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1::1 2001::1 2001:db8::1%eth0`) {
		assert.ErrorContains(t, check(Addresses{}, private), "not a public address", private)
	}
	for _, public := range strings.Fields(`11.0.0.1 100.128.0.1 172.32.0.1 223.255.255.254 ::ffff:11.0.0.1 64:ff9b::b00:1 2a00::1`) {
		assert.NoError(t, check(Addresses{}, public), public)
	}
	assert.Error(t, Addresses{}.Check(netip.Addr{}))

	some, err := Allow([]string{"10.1.2.3/16", " 127.0.0.1", "fd00::/64"})
	require.NoError(t, err)
	for address, allowed := range map[string]bool{
		"10.1.0.9": true, "::ffff:10.1.0.9": true, "127.0.0.1": true, "fd00::5": true, "11.0.0.1": true,
		"10.2.0.1": false, "127.0.0.2": false, "::1": false, "169.254.169.254": false,
	} {
		assert.Equal(t, allowed, check(some, address) == nil, address)
	}
	assert.NoError(t, some.CheckHost("localhost"))
	assert.Error(t, Addresses{}.CheckHost("LocalHost."))
	assert.NoError(t, Addresses{}.CheckHost("crm.example"))
	_, err = Allow([]string{"crm.example"})
	assert.ErrorContains(t, err, "crm.example")
}

func TestTheClientChecksAsItDialsAndFollowsNoRedirect(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	status := func(a Addresses, url string) (int, error) {
		res, err := a.Client(time.Minute).Get(url)
		if err != nil {
			return 0, err
		}
		return res.StatusCode, res.Body.Close()
	}
	for _, url := range []string{server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)} {
		_, err := status(Addresses{}, url)
		assert.ErrorAs(t, err, new(*PrivateError), url)
	}
	assert.Zero(t, requests.Load())

	own, err := Allow([]string{"127.0.0.1"})
	require.NoError(t, err)
	got, err := status(own, server.URL)
	require.NoError(t, err)
	assert.Equal(t, http.StatusTemporaryRedirect, got)
	assert.EqualValues(t, 1, requests.Load())
	assert.Nil(t, own.Client(time.Minute).Transport.(*http.Transport).Proxy)
}
