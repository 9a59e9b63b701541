package config

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/domain"
)

// fault is a setting, by its dotted keys, and the rule that it breaks. It never quotes a value that could be secret.
type fault struct{ setting, rule string }

func (c *Config) check() (faults []fault) {
	const maxInstances = 100
	require := func(ok bool, setting, rule string, args ...any) {
		if !ok {
			faults = append(faults, fault{setting, fmt.Sprintf(rule, args...)})
		}
	}
	a := c.Agents
	require(c.Data != "", "data", "must name a folder")
	require(isAddress(c.Listen), "listen", "must be a host and a port, like 127.0.0.1:8080")
	require(c.MaxBacklog >= 1, "max_backlog", "must be at least 1")
	require(isURL(c.Server), "server", "must start with http:// or https://")
	for _, role := range a.Roles {
		require(slices.Contains(Roles, role), "agents.roles", "has %q, which is not one of %s", role, strings.Join(Roles, ", "))
	}
	require(a.Instances >= 2 && a.Instances <= maxInstances, "agents.instances", "must be from 2, so that a hard retry has a standby, to %d", maxInstances)
	require(a.MaxLoad >= 1 && a.MaxLoad <= domain.MaxLoad, "agents.max_load", "must be from 1 to %d", domain.MaxLoad)
	require(a.HealthInterval > 0, "agents.health_interval", "must be longer than nothing")
	require(a.DrainTimeout > 0, "agents.drain_timeout", "must be longer than nothing")
	require(c.Alerts.WebhookURL == "" || isURL(c.Alerts.WebhookURL), "alerts.webhook_url", "must start with http:// or https://")
	return faults
}

func isAddress(text string) bool {
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return err == nil
}

func isURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
