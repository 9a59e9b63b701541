package app

import (
	"strings"

	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

// sandboxVerification keeps no setting that would reach an outside host. Sanctions lists that are given by path stay.
func sandboxVerification(given verification.Config, e sandbox.Endpoints) verification.Config {
	lists := given.Sanctions
	for _, where := range []*string{&lists.OFAC, &lists.OpenSanctions} {
		if *where = strings.TrimSpace(*where); strings.Contains(*where, "://") {
			*where = ""
		}
	}
	lists.Sandbox = lists.OFAC == "" && lists.OpenSanctions == ""
	return verification.Config{
		CompaniesHouse: verification.CompaniesHouse{URL: e.RegistryURL, APIKey: e.RegistryKey, Limits: given.CompaniesHouse.Limits, Sandbox: true},
		Cache:          given.Cache,
		Sanctions:      lists,
	}
}
