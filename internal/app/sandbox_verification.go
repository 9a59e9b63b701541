package app

import (
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

func sandboxVerification(given verification.Config, e sandbox.Endpoints) verification.Config {
	return verification.Config{
		CompaniesHouse: verification.CompaniesHouse{URL: e.RegistryURL, APIKey: e.RegistryKey, Limits: given.CompaniesHouse.Limits, Sandbox: true},
	}
}
