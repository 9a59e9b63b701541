package agents

import (
	"time"

	"github.com/usher-onboarding/usher/internal/guard"
)

// Limits bound the calls to one outside service. A zero field takes its default.
type Limits struct {
	// Timeout bounds one call (10 s). Keep it well below the step's time limit.
	Timeout time.Duration `yaml:"timeout"`
	// RatePerSecond is this process's share of the service's quota (the connector's default, or no limit).
	RatePerSecond float64 `yaml:"rate_per_second"`
	// Burst is how many calls may start at once within that rate (one second's worth).
	Burst int `yaml:"burst"`
	// BreakerFailures is how many failures in a row open the breaker (5).
	BreakerFailures int `yaml:"breaker_failures"`
	// BreakerPause is how long an open breaker waits before it lets one probe through (60 s).
	BreakerPause time.Duration `yaml:"breaker_pause"`
}

// Connectors convert Limits to guard.Limits, so the two must keep the same fields.
var _ = guard.Limits(Limits{})
