package verification

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/agents/verification/sanctions"
	"github.com/usher-onboarding/usher/domain/message"
)

const (
	companiesHouseURL = "https://api.company-information.service.gov.uk"
	maxBatchWindow    = 10 * time.Second
	maxCacheMegabytes = 2000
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

// registries holds the connectors. One that is not configured is nil.
type registries struct {
	house   *registry.CompaniesHouse
	gleif   *registry.GLEIF
	vies    *registry.VIES
	sandbox bool

	probes   []agents.Probe
	breakers []func() message.Breaker
}

func newRegistries(c Config) (r registries, err error) {
	lifetime, megabytes := cmp.Or(c.Cache.Lifetime, time.Hour), cmp.Or(c.Cache.Megabytes, 32)
	switch {
	case lifetime < time.Minute:
		return r, errors.New("verification.cache.lifetime must be at least 1m")
	case megabytes < 1 || megabytes > maxCacheMegabytes:
		return r, errors.New("verification.cache.megabytes must be from 1 to 2000")
	case c.GLEIF.BatchWindow < 0 || c.GLEIF.BatchWindow > maxBatchWindow:
		return r, errors.New("verification.gleif.batch_window must be from 1ms to 10s")
	}
	cache := registry.NewCache(lifetime, megabytes<<20)
	connection := func(url string, limits agents.Limits, rate float64, burst int) registry.Connection {
		if limits.RatePerSecond <= 0 {
			limits.RatePerSecond, limits.Burst = rate, cmp.Or(limits.Burst, burst)
		}
		return registry.Connection{URL: url, Limits: limits, Cache: cache}
	}
	var errs [3]error
	if key := strings.TrimSpace(c.CompaniesHouse.APIKey); key != "" {
		rate := 1.9
		if r.sandbox = c.CompaniesHouse.Sandbox; r.sandbox {
			rate = 0
		}
		r.house, errs[0] = registry.NewCompaniesHouse(connection(cmp.Or(c.CompaniesHouse.URL, companiesHouseURL), c.CompaniesHouse.Limits, rate, 20), key)
		r.watch(agents.Probe{Name: "Companies House", Run: r.house.Probe}, r.house.Breaker)
	}
	if c.GLEIF.URL != "" {
		r.gleif, errs[1] = registry.NewGLEIF(connection(c.GLEIF.URL, c.GLEIF.Limits, 0.9, 3), cmp.Or(c.GLEIF.BatchWindow, time.Second))
		r.watch(agents.Probe{Name: "GLEIF", Run: r.gleif.Probe}, r.gleif.Breaker)
	}
	if c.VIES.URL != "" {
		r.vies, errs[2] = registry.NewVIES(connection(c.VIES.URL, c.VIES.Limits, 2, 4), c.VIES.RequesterVATNumber)
		r.watch(agents.Probe{Name: "VIES", Run: r.vies.Probe}, r.vies.Breaker)
	}
	return r, errors.Join(errs[:]...)
}

func (r *registries) watch(probe agents.Probe, breaker func() message.Breaker) {
	r.probes, r.breakers = append(r.probes, probe), append(r.breakers, breaker)
}

func (r *registries) breakerStates() (states []message.Breaker) {
	for _, state := range r.breakers {
		states = append(states, state())
	}
	return states
}
