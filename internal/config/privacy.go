package config

import (
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
)

// Retention says how long after the last thing that happened to it something is erased. What has no period is kept.
type Retention struct {
	// Completed, Rejected and Cancelled are for clients, by how their first onboarding ended.
	Completed domain.Duration `yaml:"completed"`
	Rejected  domain.Duration `yaml:"rejected"`
	Cancelled domain.Duration `yaml:"cancelled"`
	// Unattached is for the documents and inbox items that belong to no client.
	Unattached domain.Duration `yaml:"unattached"`
}

// MasterKeys returns the secrets in the setting master_key.
func (c *Config) MasterKeys() []string { return SplitSecrets(c.MasterKey) }

// SplitSecrets reads a list of secrets, as an editor may have saved it.
func SplitSecrets(text string) []string {
	return strings.Fields(strings.NewReplacer(",", " ", "\uFEFF", " ").Replace(text))
}

func (c *Config) checkPrivacy(require requirement) {
	const minLength = 32
	require(!slices.ContainsFunc(c.MasterKeys(), func(secret string) bool { return len(secret) < minLength }),
		"master_key", "must be one or more random secrets of at least %d characters, such as usher keys new prints", minLength)
}
