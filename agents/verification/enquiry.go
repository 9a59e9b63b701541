package verification

import (
	"context"
	"errors"
	"regexp"

	"golang.org/x/sync/errgroup"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/contain"
	"github.com/usher-onboarding/usher/agents/verification/internal/registry"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

var (
	gbNumberShape = regexp.MustCompile(`^[0-9A-Z]{8}$`)
	leiShape      = regexp.MustCompile(`^[0-9A-Z]{20}$`)
)

// answer is what came of one question to a registry.
type answer[T any] struct {
	value T
	testimony
}

// testimony says where an answer came from, or why there is none.
type testimony struct {
	source  string
	sandbox bool
	replies []registry.Reply
	// evidence names the replies, once they are stored.
	evidence []onboarding.Evidence
	err      error
	// unasked is the outcome of every check that needed a question that was not put.
	unasked check
}

func unasked[T any](outcome message.Verdict, why string) answer[T] {
	return answer[T]{testimony: testimony{unasked: check{outcome: outcome, detail: why}}}
}

func answered[T any](source string, value T, err error, replies ...registry.Reply) answer[T] {
	if err != nil {
		replies = nil
	}
	return answer[T]{value, testimony{source: source, replies: replies, err: err}}
}

// silence returns the outcome of the checks that needed the answer, if there is none.
func (t testimony) silence() (c check, silent bool) {
	if t.err != nil {
		return check{message.Unavailable, scoreUnknown, "", "The registry gave no answer, which says nothing about the client. Check this by hand: " + t.err.Error() + "."}, true
	}
	return t.unasked, t.unasked.outcome != ""
}

func (t testimony) finding(name, claimed string, c check) onboarding.Finding {
	f := c.finding(name, claimed)
	f.Source, f.Sandbox, f.Evidence = t.source, t.sandbox, t.evidence
	return f
}

// answers is all that the registries say of one company.
type answers struct {
	profile               answer[*registry.Profile]
	officers, controllers answer[registry.People]
	lei                   answer[*registry.Record]
	vat                   answer[registry.Trader]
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

func (a *answers) all() []*testimony {
	return []*testimony{&a.profile.testimony, &a.officers.testimony, &a.controllers.testimony, &a.lei.testimony, &a.vat.testimony}
}

// obstacle returns the error that ends this attempt, if any. A registry whose error does not is reported as unavailable.
func (a *answers) obstacle(lastResort bool) error {
	var wait *guard.Deferral
	var failure error
	for _, t := range a.all() {
		deferral, deferred := errors.AsType[*guard.Deferral](t.err)
		coded, _ := errors.AsType[*agents.Error](t.err)
		switch {
		case t.err == nil:
		case deferred && deferral.Code == guard.RateLimited, deferred && !lastResort && t.source == registry.NameCompaniesHouse:
			// A deferral pauses every verification, so the open breaker of a registry that few of them need causes none.
			if wait == nil || deferral.Until.After(wait.Until) {
				wait = deferral
			}
		case deferred, lastResort, coded != nil && coded.Permanent && t.source != registry.NameCompaniesHouse:
		case failure == nil:
			failure = t.err
		}
	}
	if wait != nil {
		return wait
	}
	return failure
}

// keep stores the replies as evidence.
func (a *answers) keep(ctx context.Context, files agents.Files) error {
	for _, t := range a.all() {
		for _, reply := range t.replies {
			evidence := onboarding.Evidence{Request: reply.Request, Status: reply.Status, FetchedAt: reply.FetchedAt}
			if len(reply.Body) > 0 {
				var err error
				if evidence.File, err = files.Put(ctx, reply.Body); err != nil {
					return agents.Fail("evidence_not_stored", err)
				}
			}
			t.evidence = append(t.evidence, evidence)
		}
	}
	return nil
}
