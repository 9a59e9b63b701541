package config

import (
	"time"

	"github.com/usher-onboarding/usher/internal/guard"
)

// Subscriptions shapes the delivery of webhooks. A time that is left at zero has its default.
type Subscriptions struct {
	// Allow holds the private addresses and networks to which webhooks may go.
	Allow      []string      `yaml:"allow"`
	Timeout    time.Duration `yaml:"timeout"`
	FirstRetry time.Duration `yaml:"first_retry"`
	MaxRetry   time.Duration `yaml:"max_retry"`
}

func (c *Config) checkSubscriptions(require requirement) {
	s := c.Subscriptions
	_, err := guard.Allow(s.Allow)
	require(err == nil, "subscriptions.allow", "%v", err)
	require(s.Timeout >= 0, "subscriptions.timeout", "must be longer than nothing")
	require(s.FirstRetry >= 0, "subscriptions.first_retry", "must be longer than nothing")
	require(s.MaxRetry == 0 || s.MaxRetry >= s.FirstRetry, "subscriptions.max_retry", "must be at least first_retry")
}
