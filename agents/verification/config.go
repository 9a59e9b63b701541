package verification

import (
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/verification/sanctions"
)

// Config holds the registries and lists that Verification may use. With none, it reports its checks as not run.
type Config struct {
	CompaniesHouse CompaniesHouse   `yaml:"companies_house"`
	GLEIF          GLEIF            `yaml:"gleif"`
	VIES           VIES             `yaml:"vies"`
	Cache          Cache            `yaml:"cache"`
	Sanctions      sanctions.Config `yaml:"sanctions"`
}

// CompaniesHouse configures the registry of GB companies. It is in use once APIKey is set.
type CompaniesHouse struct {
	// URL is the service's base address (the real service).
	URL string `yaml:"url"`
	// APIKey is a REST API key.
	APIKey string `yaml:"api_key"`
	// Limits default to 1.9 calls a second and 20 at once, which is 590 of the quota of 600 in five minutes.
	// Processes that share a key must share that rate.
	Limits agents.Limits `yaml:"limits"`
	// Sandbox labels every finding as coming from the sandbox, and lifts the default rate limit.
	Sandbox bool `yaml:"-"`
}

// GLEIF configures the index of legal entity identifiers. It is in use once URL is set.
type GLEIF struct {
	URL string `yaml:"url"`
	// BatchWindow is how long a look-up waits for others to share its call (1 s). It holds its agent's slot meanwhile.
	BatchWindow time.Duration `yaml:"batch_window"`
	// Limits default to 0.9 calls a second and 3 at once, which is 57 of the quota of 60 in a minute.
	Limits agents.Limits `yaml:"limits"`
}

// VIES configures the check of EU VAT numbers. It is in use once URL is set.
type VIES struct {
	URL string `yaml:"url"`
	// RequesterVATNumber is the operator's own, with its prefix. With it, each reply has a consultation number.
	RequesterVATNumber string `yaml:"requester_vat_number"`
	// Limits default to 2 calls a second and 4 at once. VIES publishes no quota.
	Limits agents.Limits `yaml:"limits"`
}

// Cache bounds the replies that one process remembers.
type Cache struct {
	// Lifetime is how old a reply may be when it is relied on (1 h). It is at least a minute, since a deferred task
	// needs its earlier replies to get any further.
	Lifetime time.Duration `yaml:"lifetime"`
	// Megabytes is the most that is held (32). The oldest replies go first.
	Megabytes int `yaml:"megabytes"`
}
