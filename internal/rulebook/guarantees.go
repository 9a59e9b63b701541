package rulebook

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// checkGuarantees keeps an edit from undoing what every onboarding promises: nobody gets access before verification
// and approval, no welcome goes out before access, and a rejection takes both workspace and access back.
func checkGuarantees(p domain.Playbook) domain.Faults {
	var faults domain.Faults
	if p.Name != onboarding.Name {
		message := fmt.Sprintf("the playbook for onboardings is named %q: write name: %[1]s, or extends: %[1]s", onboarding.Name)
		faults = append(faults, domain.Fault{Place: []string{"name"}, Message: message})
	}
	before := p.Before()
	for _, step := range p.Steps {
		require := func(ok bool, at domain.Step, key, message string) {
			if !ok {
				faults = append(faults, domain.Fault{Place: []string{"steps", at.Name, key}, Message: message})
			}
		}
		// requireEarlier requires a step of some kind before this one, which cannot be skipped while this one runs.
		requireEarlier := func(key, message string, is func(domain.Step) bool) {
			earlier := slices.DeleteFunc(slices.Clone(p.Steps), func(s domain.Step) bool { return !is(s) || !slices.Contains(before[step.Name], s.Name) })
			if require(len(earlier) > 0, step, key, message); len(earlier) > 0 {
				runs := slices.ContainsFunc(earlier, func(s domain.Step) bool { return s.When == nil || reflect.DeepEqual(s.When, step.When) })
				require(runs, earlier[0], "when", fmt.Sprintf("this condition could skip %q and let %q run: %s", earlier[0].Name, step.Name, message))
			}
		}
		for _, use := range [][2]string{{"needs", step.Capability}, {"fallback", step.Fallback}} {
			switch key, capability := use[0], use[1]; capability {
			case onboarding.CanGrantAccess:
				requireEarlier(key, "access must come after a step with approval: policy", func(s domain.Step) bool { return s.Approval == domain.ByPolicy })
				requireEarlier(key, "access must come after verification", func(s domain.Step) bool { return s.Role == onboarding.RoleVerification })
				for _, other := range p.Steps {
					require(other.Capability != onboarding.CanVerify || slices.Contains(before[step.Name], other.Name), step, key, fmt.Sprintf("access must come after %q", other.Name))
				}
				require(step.Undo != "", step, "undo", "a step that grants access needs an undo, such as "+onboarding.CanRevokeAccess)
			case onboarding.CanCreateWorkspace:
				require(step.Undo != "", step, "undo", "a step that creates a workspace needs an undo, such as "+onboarding.CanRemoveWorkspace)
			case onboarding.CanWelcome:
				requireEarlier(key, "the welcome must come after the step that grants access", func(s domain.Step) bool { return s.Capability == onboarding.CanGrantAccess })
			case onboarding.CanRequestInfo:
				require(step.OnRequestInfo, step, "on_request_info", "only a step with on_request_info: true may ask the client for more")
			}
		}
		forward := []string{onboarding.CanCreateWorkspace, onboarding.CanGrantAccess, onboarding.CanWelcome, onboarding.CanRequestInfo}
		require(!slices.Contains(forward, step.Undo), step, "undo", fmt.Sprintf("an undo runs on rejection, so it cannot be %q", step.Undo))
	}
	return faults
}
