package mailbox

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/oauth"
)

// Config names a folder on an IMAP server. There is a mailbox when Host is set.
type Config struct {
	Host string `yaml:"host"`
	// Port follows TLS by default: 993 for tls, and otherwise 143.
	Port int `yaml:"port"`
	// TLS is "tls" (the default), "starttls", or "none" for a server on this machine.
	TLS string `yaml:"tls"`
	// CAFile holds certificates to trust in place of the system's.
	CAFile   string       `yaml:"ca_file"`
	Username string       `yaml:"username"`
	Password string       `yaml:"password"`
	OAuth    oauth.Config `yaml:"oauth"`
	// Folder is INBOX by default.
	Folder string `yaml:"folder"`
	// Interval is the time between polls (30 s).
	Interval time.Duration `yaml:"interval"`
	// Since is a date such as 2026-01-31. Mail that arrived before it is left alone.
	Since string `yaml:"since"`
	// Trusted says that only people who may vouch for an application can get mail into the folder.
	Trusted bool `yaml:"trusted"`
}

const (
	implicitTLS = "tls"
	startTLS    = "starttls"
	noTLS       = "none"
)

// Check returns the first fault, in words that start with the setting's key.
func (c Config) Check() error {
	ip, notIP := netip.ParseAddr(c.Host)
	_, notDate := time.Parse(time.DateOnly, c.Since)
	switch mode := cmp.Or(c.TLS, implicitTLS); {
	case c.Host == "" && c.Username == "":
		return nil
	case c.Host == "" || notIP != nil && strings.ContainsAny(c.Host, ":/ "):
		return errors.New("host must be a name such as imap.example.com, with any port under port")
	case c.Port < 0 || c.Port > 65535:
		return errors.New("port must be from 1 to 65535")
	case mode != implicitTLS && mode != startTLS && mode != noTLS:
		return errors.New("tls must be tls, starttls or none")
	case mode == noTLS && c.Host != "localhost" && !ip.IsLoopback():
		return errors.New("tls may be none only for a server on this machine")
	case c.Username == "":
		return errors.New("username is required")
	case (c.Password != "") == c.OAuth.IsSet():
		return errors.New("password is required, or else oauth, but not both")
	case c.Interval < 0:
		return errors.New("interval must be longer than nothing")
	case c.Since != "" && notDate != nil:
		return errors.New("since must be a date such as 2026-01-31")
	}
	if err := c.OAuth.Check(); err != nil {
		return errors.New("oauth." + err.Error())
	}
	return nil
}

func (c Config) address() string {
	port := 993
	if c.TLS == startTLS || c.TLS == noTLS {
		port = 143
	}
	return net.JoinHostPort(c.Host, strconv.Itoa(cmp.Or(c.Port, port)))
}
