package guard

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Addresses says where a request may go whose address was given over the API, and not by whoever runs the service.
// The zero value allows only the public internet.
type Addresses struct{ allowed []netip.Prefix }

// Allow adds networks such as 10.1.0.0/16, or single addresses, to the public internet.
func Allow(networks []string) (a Addresses, err error) {
	for _, text := range networks {
		text = strings.TrimSpace(text)
		network, err := netip.ParsePrefix(text)
		if one, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = one.Unmap().Prefix(one.Unmap().BitLen())
		}
		if err != nil {
			return a, fmt.Errorf("has %q, which is neither an address like 127.0.0.1 nor a network like 10.1.0.0/16", text)
		}
		a.allowed = append(a.allowed, network)
	}
	return a, nil
}

var (
	// special holds what IANA's registries of special purposes keep off the public internet, multicast, the tunnels
	// that wrap an IPv4 address, and the one address in public space at which Azure serves its own machines.
	special = prefixes(
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16/32", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
		"192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
		"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

// PrivateError names an address that is neither public nor allowed.
type PrivateError struct{ Address netip.Addr }

func (e *PrivateError) Error() string { return e.Address.String() + " is not a public address" }

// Check returns a *PrivateError unless the address may be dialled.
func (a Addresses) Check(address netip.Addr) error {
	plain := address.WithZone("").Unmap()
	if nat64.Contains(plain) {
		plain = netip.AddrFrom4([4]byte(plain.AsSlice()[12:]))
	}
	holds := func(network netip.Prefix) bool { return network.Contains(plain) }
	public := (plain.Is4() || globalIPv6.Contains(plain)) && !slices.ContainsFunc(special, holds)
	if public || slices.ContainsFunc(a.allowed, holds) {
		return nil
	}
	return &PrivateError{Address: address}
}

// CheckHost is Check for a host that needs no look-up. Any other name passes, and is checked when it is dialled.
func (a Addresses) CheckHost(host string) error {
	if address, err := netip.ParseAddr(host); err == nil {
		return a.Check(address)
	}
	if IsLoopback(host) && a.Check(netip.IPv6Loopback()) != nil {
		return a.Check(netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	return nil
}

// IsLoopback reports whether a host is, by its name alone, this machine.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// Client returns a client that checks each address as it connects, so that no answer of the DNS can lead it astray.
// It follows no redirects, and uses no proxy, behind which it could not check.
func (a Addresses) Client(timeout time.Duration) *http.Client {
	dialer := &net.Dialer{Timeout: timeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return a.Check(to.Addr())
	}}
	return &http.Client{
		Timeout: timeout, CheckRedirect: client.CheckRedirect,
		Transport: &http.Transport{
			DialContext: dialer.DialContext, ForceAttemptHTTP2: true, TLSHandshakeTimeout: timeout, DisableCompression: true,
			MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: 64 << 10,
		},
	}
}
