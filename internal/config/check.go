package config

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/guard"
)

// fault is a setting, by its dotted keys, and the rule that it breaks. It never quotes a value that could be secret.
type fault struct{ setting, rule string }

// requirement notes a fault unless ok.
type requirement func(ok bool, setting, rule string, args ...any)

func (c *Config) check() (faults []fault) {
	const maxInstances, minTokenLength, minKeyLength = 100, 16, 32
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
	for _, role := range slices.Sorted(maps.Keys(a.Tokens)) {
		require(len(a.Tokens[role]) >= minTokenLength, agentToken(role), "must have at least %d characters", minTokenLength)
	}
	require(c.Documents.BudgetUSD >= 0 && c.Documents.BudgetUSD <= 1000, "documents.budget_usd", "must be from 0 to 1000")
	require(hasScheme(c.Database, "postgres", "postgresql"), "database", "must start with postgres://")
	require(hasScheme(c.KeysDatabase, "postgres", "postgresql"), "keys_database", "must start with postgres://")
	require(c.KeysDatabase == "" || c.Database != "", "keys_database", "needs database to be set too")
	require(hasScheme(c.EventStore, "esdb", "esdb+discover"), "eventstore", "must start with esdb:// or esdb+discover://")
	require(!strings.Contains(c.Files, "://") && !strings.HasPrefix(c.Files, "s3:") || hasScheme(c.Files, "s3"), "files", "must be a folder, or s3://bucket/prefix")
	require(c.Messages == InProcess || c.Messages == OverSQS, "messages", "must be %s or %s", InProcess, OverSQS)
	require(c.Registry == InDatabase || c.Registry == InDynamoDB, "registry", "must be %s or %s", InDatabase, InDynamoDB)
	require(c.Advertise == "" || isURL(c.Advertise), "advertise", "must start with http:// or https://")
	require(!slices.ContainsFunc(c.MasterKeys(), func(secret string) bool { return len(secret) < minKeyLength }),
		"master_key", "must be one or more random secrets of at least %d characters, such as usher keys new prints", minKeyLength)
	require(c.Audit.CheckpointInterval >= 100*time.Millisecond, "audit.checkpoint_interval", "must be at least 100ms")
	require(!strings.Contains(c.Audit.CheckpointFolder, "://"), "audit.checkpoint_folder", "must be a folder, and not a URL")
	if err := c.Memory.Check(); err != nil {
		setting, rule, _ := strings.Cut(err.Error(), " ")
		require(false, strings.TrimSuffix(setting, ":"), "%s", rule)
	}
	c.Subscriptions.check(require)
	c.checkMonitor(require)
	c.checkDesk(require)
	c.Intake.check(require)
	return faults
}

func (s Subscriptions) check(require requirement) {
	_, err := guard.Allow(s.Allow)
	require(err == nil, "subscriptions.allow", "%v", err)
	require(s.Timeout >= 0, "subscriptions.timeout", "must not be negative")
	require(s.FirstRetry >= 0, "subscriptions.first_retry", "must not be negative")
	require(s.MaxRetry == 0 || s.MaxRetry >= s.FirstRetry, "subscriptions.max_retry", "must be at least first_retry")
}

// hasScheme holds for a setting that is left empty.
func hasScheme(text string, schemes ...string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return text == "" || found && slices.Contains(schemes, scheme)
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
