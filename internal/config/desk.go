package config

import (
	"net/mail"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/openid"
)

// What holds where a setting is left at zero.
const (
	DefaultSessionLife = 12 * time.Hour
	DefaultPerAddress  = 5
	DefaultTotal       = 100
	DefaultNotifyEvery = 30 * time.Second
)

// Console says how staff sign in.
type Console struct {
	// SessionLife also bounds how long someone whom the identity provider has dropped stays signed in.
	SessionLife time.Duration `yaml:"session_life"`
	OIDC        openid.Config `yaml:"oidc"`
}

// Portal is the client's side.
type Portal struct {
	// Name heads its pages (communications.product).
	Name string `yaml:"name"`
	// Form opens /apply to anyone. PerAddress and Total bound the applications that each replica takes there in an hour.
	Form       bool `yaml:"form"`
	PerAddress int  `yaml:"per_address"`
	Total      int  `yaml:"total"`
	// TrustedProxies are addresses or networks. Behind a proxy that is not listed, all applicants count as one address.
	TrustedProxies []string `yaml:"trusted_proxies"`
}

// Proxies returns those of the trusted proxies that can be read.
func (p Portal) Proxies() (networks []netip.Prefix) {
	for _, text := range p.TrustedProxies {
		if network, err := netip.ParsePrefix(text); err == nil {
			networks = append(networks, network)
		} else if address, err := netip.ParseAddr(text); err == nil {
			networks = append(networks, netip.PrefixFrom(address, address.BitLen()))
		}
	}
	return networks
}

// Notify says where staff hear of new cases.
type Notify struct {
	WebhookURL string   `yaml:"webhook_url"`
	Mail       []string `yaml:"mail"`
	// Every is how long new cases gather for one notice.
	Every time.Duration `yaml:"every"`
}

// checkDesk also puts public_url in the form that a browser gives as its origin, and passes it to Communications.
func (c *Config) checkDesk(require requirement) {
	const maxTotal, maxRecipients = 10_000, 10
	if c.PublicURL != "" {
		u, err := url.Parse(strings.TrimRight(strings.TrimSpace(c.PublicURL), "/"))
		ok := err == nil && isURL(u.String()) && u.String() == u.Scheme+"://"+u.Host
		if require(ok, "public_url", "must be like https://usher.example.com, with no path"); ok {
			c.PublicURL = strings.ToLower(u.String())
			c.Communications.PublicURL = c.PublicURL
		}
	}
	require(c.Console.SessionLife == 0 || c.Console.SessionLife >= time.Second, "console.session_life", "must be at least 1s")
	if o := c.Console.OIDC; o.Issuer != "" || o.ClientID != "" {
		require(isPrivateURL(o.Issuer), "console.oidc.issuer", "must start with https://")
		require(o.ClientID != "", "console.oidc.client_id", "must be set")
		require(o.GivesRoles(), "console.oidc", "must give someone a role, under groups or people")
		require(c.PublicURL != "", "console.oidc", "needs public_url, to which the provider sends people back")
	}
	require(c.Portal.PerAddress >= 0, "portal.per_address", "must be at least 1")
	require(c.Portal.Total >= 0 && c.Portal.Total <= maxTotal, "portal.total", "must be from 1 to %d", maxTotal)
	require(len(c.Portal.Proxies()) == len(c.Portal.TrustedProxies), "portal.trusted_proxies", "must list addresses or networks, like 10.0.0.0/8")
	n := c.Notify
	require(n.WebhookURL == "" || isURL(n.WebhookURL), "notify.webhook_url", "must start with http:// or https://")
	require(n.Every >= 0, "notify.every", "must be longer than nothing")
	require(len(n.Mail) <= maxRecipients, "notify.mail", "takes at most %d addresses: use a group's", maxRecipients)
	for _, address := range n.Mail {
		_, err := mail.ParseAddress(address)
		require(err == nil, "notify.mail", "must list mail addresses, one in each entry")
	}
}

// isPrivateURL reports whether nobody on the way could read or change what is sent to an address.
func isPrivateURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil || !isURL(text) {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || u.Hostname() == "localhost" || ip.IsLoopback()
}
