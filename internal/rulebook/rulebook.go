// Package rulebook reads a team's playbook and policy from YAML, over the built-in ones.
package rulebook

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/yamlfile"
)

// playbookFile is a playbook as it is written.
type playbookFile struct {
	// Extends names the built-in playbook to start from. Roles and steps of the same name then change only the keys
	// that they give, and the others are added.
	Extends         string `yaml:"extends"`
	domain.Playbook `yaml:",inline"`
}

// Load returns the rules for new onboardings. An empty path stands for the built-in file. All that is wrong with the
// files comes as one yamlfile.Problems.
func Load(playbookPath, policyPath string) (*domain.Rules, error) {
	playbookSource, playbookErr := read(playbookPath, "built-in playbook", onboarding.PlaybookYAML)
	policySource, policyErr := read(policyPath, "built-in policy", onboarding.PolicyYAML)
	if playbookErr != nil || policyErr != nil {
		return nil, merge(nil, playbookErr, policyErr)
	}
	playbookProblems, policyProblems := yamlfile.Check[playbookFile](playbookSource), yamlfile.Check[domain.Policy](policySource)
	if extends, line := yamlfile.Child(playbookSource.Root, "extends"); extends != nil && extends.Value != onboarding.Name {
		wrong := yamlfile.Problem{File: playbookSource.Name, Line: line, Message: fmt.Sprintf("a playbook can extend only %q", onboarding.Name)}
		return nil, merge(slices.Concat(playbookProblems, policyProblems, yamlfile.Problems{wrong}))
	}
	// Reading goes on past misspelt keys, so that one run reports as much as it can.
	playbook, playbookErr := readPlaybook(playbookSource)
	policy, policyErr := readPolicy(policySource)
	if playbookErr == nil {
		faults := slices.Concat(playbook.Check(), checkGuarantees(playbook), checkConditions(playbook), checkSchemas(playbook))
		playbookProblems = append(playbookProblems, locate(playbookSource, faults)...)
		if policyErr == nil {
			policyProblems = append(policyProblems, locate(policySource, slices.Concat(policy.Check(playbook), checkDocumentRules(policy), checkSecondApprover(policy)))...)
		}
	}
	// The problems already found explain a failure to read, and do it better.
	if len(playbookProblems) > 0 {
		playbookErr = nil
	}
	if len(policyProblems) > 0 {
		policyErr = nil
	}
	if err := merge(append(playbookProblems, policyProblems...), playbookErr, policyErr); err != nil {
		return nil, err
	}
	return domain.NewRules(playbook, policy)
}

// merge returns all problems in order, unless one of the errors is of another kind. With none it returns nil.
func merge(all yamlfile.Problems, errs ...error) error {
	for _, err := range errs {
		problems, located := errors.AsType[yamlfile.Problems](err)
		if err != nil && !located {
			return err
		}
		all = append(all, problems...)
	}
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b yamlfile.Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(all)
}

func read(path, builtInName, builtIn string) (yamlfile.File, error) {
	if path == "" {
		return yamlfile.Parse(builtInName, []byte(builtIn))
	}
	return yamlfile.Read(path)
}

func readPolicy(f yamlfile.File) (policy domain.Policy, err error) {
	if err := yaml.Unmarshal([]byte(onboarding.PolicyYAML), &policy); err != nil {
		return policy, err
	}
	tiers := policy.Tiers
	if err = yamlfile.Decode(f, &policy); policy.Tiers == nil {
		policy.Tiers = tiers // an application that names no tier needs the standard one
	}
	return policy, err
}

func readPlaybook(f yamlfile.File) (domain.Playbook, error) {
	var file playbookFile
	if err := yamlfile.Decode(f, &file); err != nil {
		return domain.Playbook{}, err
	}
	if file.Extends == "" {
		return file.Playbook, nil
	}
	var playbook domain.Playbook
	err := yaml.Unmarshal([]byte(onboarding.PlaybookYAML), &playbook)
	playbook.Name = cmp.Or(file.Name, playbook.Name)
	if node, _ := yamlfile.Child(f.Root, "recheck"); node != nil {
		err = errors.Join(err, node.Decode(&playbook.Recheck))
	}
	roles, _ := yamlfile.Child(f.Root, "roles")
	for name, written := range file.Roles {
		role, inherited := playbook.Roles[name]
		if node, _ := yamlfile.Child(roles, name); inherited && node != nil {
			err = errors.Join(err, node.Decode(&role))
			written = role
		}
		playbook.Roles[name] = written
	}
	steps, _ := yamlfile.Child(f.Root, "steps")
	inherited := len(playbook.Steps)
	for _, step := range file.Steps {
		i := slices.IndexFunc(playbook.Steps[:inherited], func(s domain.Step) bool { return s.Name == step.Name })
		if node, _ := yamlfile.Child(steps, step.Name); i >= 0 && node != nil && !repeated(file.Steps, step.Name) {
			err = errors.Join(err, node.Decode(&playbook.Steps[i]))
		} else {
			playbook.Steps = append(playbook.Steps, step)
		}
	}
	return playbook, err
}

func repeated(steps []domain.Step, name string) bool {
	named := func(s domain.Step) bool { return s.Name == name }
	return slices.ContainsFunc(steps[slices.IndexFunc(steps, named)+1:], named)
}

// locate gives faults their lines. A fault in an inherited step is nearly always the far end of one that the file's
// own step has too, such as a cycle, so it is shown only when it is all there is.
func locate(f yamlfile.File, faults domain.Faults) yamlfile.Problems {
	var own, inherited yamlfile.Problems
	for _, fault := range faults {
		line, followed := f.Line(fault.Place...)
		problem := yamlfile.Problem{File: f.Name, Line: line, Message: fault.Message}
		if followed < min(2, len(fault.Place)) {
			problem.Message = domain.Faults{fault}.Error()
			inherited = append(inherited, problem)
		} else {
			own = append(own, problem)
		}
	}
	if len(own) > 0 {
		return own
	}
	return inherited
}
