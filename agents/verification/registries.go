package verification

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/contain"
	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	companiesHouseURL = "https://api.company-information.service.gov.uk"
	maxBatchWindow    = 10 * time.Second
	maxCacheMegabytes = 2000
)

var (
	gbNumberShape = regexp.MustCompile(`^[0-9A-Z]{8}$`)
	leiShape      = regexp.MustCompile(`^[0-9A-Z]{20}$`)
)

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

// ask puts its questions to all registries at once, and hears each out whatever becomes of the others, so that
// their replies are in the cache for the next attempt.
func (r *registries) ask(ctx context.Context, record onboarding.Record, withIdentity bool) (*answers, error) {
	var a answers
	var all errgroup.Group
	for _, question := range []func(){
		func() { a.lei = r.askGLEIF(ctx, record.Company) },
		func() { a.vat = r.askVIES(ctx, record.Company) },
		func() { r.askAboutCompany(ctx, record, withIdentity, &a) },
	} {
		all.Go(func() error { return contain.Panic(func() error { question(); return nil }) })
	}
	return &a, all.Wait()
}

// askAboutCompany fills in what Companies House says.
func (r *registries) askAboutCompany(ctx context.Context, record onboarding.Record, withIdentity bool, a *answers) {
	a.profile = r.askCompaniesHouse(ctx, record.Company)
	// A list costs quota, so it is read only when there is someone to look for.
	list := func(needed bool, read func(context.Context, string) (registry.People, error)) answer[registry.People] {
		switch silence, silent := a.profile.silence(); {
		case silent:
			return unasked[registry.People](silence.outcome, "Without the company's entry at Companies House, there are no people to compare with.")
		case a.profile.value == nil:
			return unasked[registry.People](message.NotRun, nothingToCompare.detail)
		case !needed:
			return unasked[registry.People](message.NotRun, "The application names nobody to look for.")
		}
		people, err := read(ctx, record.Company.RegistrationNumber)
		return answered(registry.NameCompaniesHouse, people, err, people.Replies...)
	}
	a.officers = list(withIdentity || record.Contact.Name != "", r.house.Officers)
	a.controllers = list(withIdentity || len(record.Owners) > 0, r.house.Controllers)
	a.profile.sandbox, a.officers.sandbox, a.controllers.sandbox = r.sandbox, r.sandbox, r.sandbox
}

func (r *registries) askCompaniesHouse(ctx context.Context, company onboarding.Company) answer[*registry.Profile] {
	skip := unasked[*registry.Profile]
	switch {
	case company.Country == "":
		return skip(message.NotRun, "The application names no country, so no register of companies was asked.")
	case company.Country != "GB":
		return skip(message.NotCovered, "Usher has no register of companies for this country.")
	case r.house == nil:
		return skip(message.NotRun, "Companies House is not configured: set verification.companies_house.api_key.")
	case company.RegistrationNumber == "":
		return skip(message.NotRun, "The application gives no registration number to look up.")
	case !gbNumberShape.MatchString(company.RegistrationNumber):
		return skip(message.NotRun, "The registration number is not in the form of a GB company number, so it was not looked up.")
	}
	profile, reply, err := r.house.Profile(ctx, company.RegistrationNumber)
	return answered(registry.NameCompaniesHouse, profile, err, reply)
}

func (r *registries) askGLEIF(ctx context.Context, company onboarding.Company) answer[*registry.Record] {
	switch {
	case !leiShape.MatchString(company.LEI):
		return unasked[*registry.Record](message.NotRun, "The LEI is not 20 letters and digits, so it was not looked up.")
	case r.gleif == nil:
		return unasked[*registry.Record](message.NotRun, "GLEIF is not configured: set verification.gleif.url.")
	}
	record, reply, err := r.gleif.Record(ctx, company.LEI)
	return answered(registry.NameGLEIF, record, err, reply)
}

func (r *registries) askVIES(ctx context.Context, company onboarding.Company) answer[registry.Trader] {
	vat, covered := registry.ParseVAT(company.VATNumber, company.Country)
	switch {
	case !covered:
		return unasked[registry.Trader](message.NotCovered, "VIES holds only the VAT numbers of EU states and Northern Ireland.")
	case r.vies == nil:
		return unasked[registry.Trader](message.NotRun, "VIES is not configured: set verification.vies.url.")
	}
	trader, reply, err := r.vies.Trader(ctx, vat)
	return answered(registry.NameVIES, trader, err, reply)
}
