package config

import (
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/openid"
)

// DefaultSessionLife is a working day, with room to spare.
const DefaultSessionLife = 12 * time.Hour

// Console says how staff sign in.
type Console struct {
	// SessionLife also bounds how long someone whom the identity provider has dropped stays signed in.
	SessionLife time.Duration `yaml:"session_life"`
	OIDC        openid.Config `yaml:"oidc"`
}

type Portal struct{}

type Notify struct{}

func (c *Config) checkDesk(require requirement) {
	if c.PublicURL != "" {
		u, err := url.Parse(strings.TrimRight(strings.TrimSpace(c.PublicURL), "/"))
		ok := err == nil && isURL(u.String()) && u.String() == u.Scheme+"://"+u.Host
		if require(ok, "public_url", "must be like https://usher.example.com, with no path"); ok {
			c.PublicURL = strings.ToLower(u.String())
		}
	}
	require(c.Console.SessionLife == 0 || c.Console.SessionLife >= time.Second, "console.session_life", "must be at least 1s")
	if o := c.Console.OIDC; o.Issuer != "" || o.ClientID != "" {
		require(isPrivateURL(o.Issuer), "console.oidc.issuer", "must start with https://")
		require(o.ClientID != "", "console.oidc.client_id", "must be set")
		require(o.GivesRoles(), "console.oidc", "must give someone a role, under groups or people")
		require(c.PublicURL != "", "console.oidc", "needs public_url, to which the provider sends people back")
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
