package config

import (
	"net/mail"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/openid"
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

// asOrigin puts an address in the form that a browser gives as a page's origin. It returns "" for one that has a path.
func asOrigin(address string) string {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(address), "/"))
	if err != nil || !isURL(u.String()) || u.String() != u.Scheme+"://"+u.Host {
		return ""
	}
	return strings.ToLower(u.String())
}

func (c *Config) checkDesk(require requirement) {
	const maxTotal, maxRecipients = 10_000, 10
	require(c.PublicURL == "" || asOrigin(c.PublicURL) != "", "public_url", "must be like https://usher.example.com, with no path")
	require(c.Console.SessionLife >= time.Second, "console.session_life", "must be at least 1s")
	if o := c.Console.OIDC; o.Issuer != "" || o.ClientID != "" {
		require(isSecureURL(o.Issuer), "console.oidc.issuer", "must start with https://")
		require(o.ClientID != "", "console.oidc.client_id", "must be set")
		require(o.GivesRoles(), "console.oidc", "must give someone a role, under groups or people")
		require(c.PublicURL != "", "console.oidc", "needs public_url, to which the provider sends people back")
	}
	require(c.Portal.PerAddress >= 1, "portal.per_address", "must be at least 1")
	require(c.Portal.Total >= 1 && c.Portal.Total <= maxTotal, "portal.total", "must be from 1 to %d", maxTotal)
	require(len(c.Portal.Proxies()) == len(c.Portal.TrustedProxies), "portal.trusted_proxies", "must list addresses or networks, like 10.0.0.0/8")
	n := c.Notify
	require(n.WebhookURL == "" || isURL(n.WebhookURL), "notify.webhook_url", "must start with http:// or https://")
	require(n.Every > 0, "notify.every", "must be longer than nothing")
	require(len(n.Mail) <= maxRecipients, "notify.mail", "takes at most %d addresses: use a group's", maxRecipients)
	for _, address := range n.Mail {
		_, err := mail.ParseAddress(address)
		require(err == nil, "notify.mail", "must list mail addresses, one in each entry")
	}
}

// isSecureURL reports whether nobody on the way could read or change what is sent to an address.
func isSecureURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && isURL(text) && (u.Scheme == "https" || guard.IsLoopback(u.Hostname()))
}
