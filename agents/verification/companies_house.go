package verification

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/names"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/guard"
)

const (
	companiesHouseName = "companies_house"
	companiesHouseURL  = "https://api.company-information.service.gov.uk"
	settingPrefix      = "verification.companies_house."
)

// CompaniesHouse configures the registry of GB companies. It is in use once APIKey is set.
type CompaniesHouse struct {
	// URL is the service's base address (the real service).
	URL string `yaml:"url"`
	// APIKey is a REST API key.
	APIKey string `yaml:"api_key"`
	// Limits default to 2 calls a second, one at a time, which is the whole quota of 600 in five minutes.
	// Processes that share a key must share that rate. For a burst, lower it: 1.9 leaves room for 30.
	Limits agents.Limits `yaml:"limits"`
	// Sandbox labels every finding as coming from the sandbox, and lifts the default rate limit.
	Sandbox bool `yaml:"-"`
}

type companiesHouse struct {
	url, key string
	sandbox  bool
	guard    *guard.Guard
}

// newCompaniesHouse returns nil when the connector is not configured.
func newCompaniesHouse(c CompaniesHouse) (*companiesHouse, error) {
	base := strings.TrimRight(cmp.Or(strings.TrimSpace(c.URL), companiesHouseURL), "/")
	if u, err := url.Parse(base); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || strings.ContainsAny(base, "?#") {
		return nil, errors.New(settingPrefix + "url must be an http or https address with no query, such as " + companiesHouseURL)
	}
	key := strings.TrimSpace(c.APIKey)
	if key == "" {
		return nil, nil
	}
	limits := guard.Limits(c.Limits)
	if limits.RatePerSecond <= 0 && !c.Sandbox {
		limits.RatePerSecond, limits.Burst = 2, cmp.Or(limits.Burst, 1)
	}
	return &companiesHouse{url: base, key: key, sandbox: c.Sandbox, guard: guard.New(companiesHouseName, limits)}, nil
}

type profile struct {
	Name          string `json:"company_name"`
	Number        string `json:"company_number"`
	Status        string `json:"company_status"`
	StatusDetail  string `json:"company_status_detail"`
	PreviousNames []struct {
		Name string `json:"name"`
	} `json:"previous_company_names"`
}

var companyNumber = regexp.MustCompile(`^[0-9A-Z]{8}$`)

func (c *companiesHouse) examine(ctx context.Context, company onboarding.Company) (business, error) {
	number := company.RegistrationNumber
	if !companyNumber.MatchString(number) {
		return unchecked(message.NotRun, "The registration number is not in the form of a GB company number, so it was not looked up."), nil
	}
	p, exists, err := c.fetch(ctx, number)
	if err != nil {
		return business{}, err
	}
	if !exists {
		b := unchecked(message.NotRun, "There is no company to compare with.")
		b.exists = check{message.NotFound, scoreNoCompany, "", "Companies House has no company with this number."}
		return b, nil
	}
	return business{
		exists: check{message.Confirmed, scoreConfirmed, p.Number, "Companies House has a company with this number."},
		status: p.checkStatus(),
		name:   p.checkName(company.Name),
	}, nil
}

func (c *companiesHouse) fetch(ctx context.Context, number string) (p profile, exists bool, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url+"/company/"+url.PathEscape(number), nil)
	if err != nil {
		return p, false, fmt.Errorf("%s: %w", companiesHouseName, err)
	}
	req.SetBasicAuth(c.key, "")
	req.Header.Set("Accept", "application/json")
	reply, err := c.guard.HTTP(req)
	if err != nil {
		return p, false, agents.Fail("registry_unavailable", err)
	}
	switch reply.Status {
	case http.StatusOK:
	case http.StatusNotFound:
		return p, false, nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return p, false, agents.Permanent("registry_credentials", fmt.Errorf(
			"%s refused the key with status %d: check that %sapi_key is a live REST key that this address may use, then retry",
			companiesHouseName, reply.Status, settingPrefix))
	default:
		return p, false, agents.Permanent("registry_refused", fmt.Errorf(
			"%s answered with status %d: check %surl and api_key, then retry", companiesHouseName, reply.Status, settingPrefix))
	}
	// A maintenance page can come with a 200, and must not pass for a verdict.
	if err := json.Unmarshal(reply.Body, &p); err != nil || p.Name == "" || p.Number != number {
		return p, false, agents.Fail("registry_bad_reply", errors.New(companiesHouseName+" answered with something other than this company's profile"))
	}
	return p, true, nil
}

func (p profile) checkStatus() check {
	found := p.Status
	if p.StatusDetail != "" {
		found += " (" + p.StatusDetail + ")"
	}
	switch p.Status {
	case "dissolved", "converted-closed", "closed", "removed":
		return check{message.Contradicted, scoreNoCompany, found, "The company has been dissolved or closed."}
	case "liquidation", "receivership", "administration", "voluntary-arrangement", "insolvency-proceedings":
		return check{message.Contradicted, scoreTroubled, found, "The company is being wound up or is in insolvency proceedings."}
	case "active", "open", "registered":
		switch p.StatusDetail {
		case "", "active":
			return check{message.Confirmed, scoreConfirmed, found, "The company is active."}
		case "active-proposal-to-strike-off":
			return check{message.Contradicted, scoreTroubled, found, "There is a proposal to strike the company off the register."}
		}
	}
	return check{message.NotCovered, scoreUnknown, found, "Companies House gives no status that Usher can judge. Read the company's entry."}
}

func (p profile) checkName(claimed string) check {
	if names.SameCompany(claimed, p.Name) {
		return check{message.Confirmed, scoreConfirmed, p.Name, "The name matches the registered name."}
	}
	for _, previous := range p.PreviousNames {
		if names.SameCompany(claimed, previous.Name) {
			return check{message.Confirmed, scoreFormerName, p.Name, "The name is a former name of this company, which has since changed it."}
		}
	}
	return check{message.Contradicted, scoreOtherName, p.Name, "The company with this number has a different name."}
}
