package rulebook

import (
	"errors"

	"go.yaml.in/yaml/v3"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// LoadAll returns the rules for every kind of workflow. The others take their policy from the onboarding's.
func LoadAll(playbookPath, policyPath string) (all domain.Rulebook, err error) {
	if all.Onboarding, err = Load(playbookPath, policyPath); err != nil {
		return all, err
	}
	var reading, builtIn domain.Playbook
	if err := errors.Join(yaml.Unmarshal([]byte(document.PlaybookYAML), &reading), yaml.Unmarshal([]byte(onboarding.PlaybookYAML), &builtIn)); err != nil {
		return all, err
	}
	policy := all.Onboarding.Policy
	policy.Verification, policy.RequiredDocuments, policy.Thresholds = "", nil, nil
	policy.Tiers = map[string]domain.Tier{onboarding.StandardTier: {domain.StageEnd: policy.Tiers[onboarding.StandardTier][domain.StageEnd]}}
	advisory := policy
	advisory.Advisory = true
	only := func(name, role string, steps ...domain.Step) domain.Playbook {
		return domain.Playbook{Name: name, Roles: map[string]domain.Role{role: builtIn.Roles[role]}, Steps: steps}
	}
	record := only(onboarding.RecordName, onboarding.RoleIntake, builtIn.Steps[0])
	screening := only(onboarding.ScreeningName, onboarding.RoleVerification,
		domain.Step{Name: "screen", Role: onboarding.RoleVerification, Capability: onboarding.CanScreen, Reads: domain.Paths{"intake"}, Writes: domain.Paths{"verification.sanctions"}},
		domain.Step{Name: "review", Needs: []string{"screen"}, Approval: domain.ByPolicy, Instructions: screeningInstructions})
	var errs [4]error
	all.Document, errs[0] = domain.NewRules(reading, policy)
	all.Attachment, errs[1] = domain.NewRules(reading, advisory)
	all.Record, errs[2] = domain.NewRules(record, advisory)
	all.Screening, errs[3] = domain.NewRules(screening, policy)
	return all, errors.Join(errs[:]...)
}

const screeningInstructions = "The sanctions lists have changed, and an existing client may now be on one. Approve to clear the hits. " +
	"Reject to record a true match: the client's access is left as it is, for you to end."
