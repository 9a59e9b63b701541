package domain

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Fault is one thing wrong with a playbook or a policy.
type Fault struct {
	// Place leads to the fault by keys, with a step's name in place of its index: {"steps", "verify", "needs"}.
	// A last element may be the list item that is wrong.
	Place   []string
	Message string
}

// Faults is all that is wrong with a playbook or a policy.
type Faults []Fault

func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = strings.Join(f.Place, ".") + ": " + f.Message
	}
	return strings.Join(lines, "\n")
}

// checker collects the faults at one place.
type checker struct {
	faults *Faults
	place  []string
}

func (c checker) at(keys ...string) checker { return checker{c.faults, slices.Concat(c.place, keys)} }

func (c checker) require(ok bool, format string, args ...any) bool {
	if !ok {
		*c.faults = append(*c.faults, Fault{Place: c.place, Message: fmt.Sprintf(format, args...)})
	}
	return ok
}

func (c checker) code(name string) {
	c.require(codePattern.MatchString(name), "%q is not a name: use lower-case letters, digits and underscores", name)
}

const maxSteps = 200

var (
	pathPattern = regexp.MustCompile(`^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*$`)
	// reserved parts of the state are written by the applicant or by people, and never by an agent.
	reserved = Paths{"application", "attachments", "corrections", "kickoff_request", "file", pathDecisions, pathQuestion, pathLink, pathAnswers}
)

// Check returns all that is wrong with the playbook.
func (p Playbook) Check() Faults {
	var faults Faults
	c := checker{faults: &faults}
	c.at("name").code(p.Name)
	if !c.at("steps").require(len(p.Steps) > 0 && len(p.Steps) <= maxSteps, "a playbook has 1 to %d steps", maxSteps) {
		return faults
	}
	for _, name := range slices.Sorted(maps.Keys(p.Roles)) {
		p.Roles[name].check(c.at("roles", name), name)
	}
	before := p.Before()
	for i, step := range p.Steps {
		c := c.at("steps", step.Name)
		c.at("name").code(step.Name)
		c.at("name").require(step.Name != StageEnd, "%q names the last stage of an SLA tier, so no step may have it", StageEnd)
		p.checkNeeds(c, step, before)
		if step.When != nil {
			step.When.check(c.at("when"))
		}
		if step.Approval != "" {
			step.checkApproval(c)
		} else {
			p.checkWork(c, step)
		}
		for _, other := range p.Steps[:i] {
			c.at("name").require(other.Name != step.Name, "there is already a step named %q", step.Name)
			c.require(!other.OnRequestInfo || !step.OnRequestInfo, "only one step may have on_request_info")
			if !slices.Contains(before[step.Name], other.Name) && !slices.Contains(before[other.Name], step.Name) {
				p.checkParallel(c, step, other)
			}
		}
	}
	if p.Recheck != nil {
		reads := slices.Clone(p.Recheck.Reads)
		for _, step := range p.Steps {
			reads = append(reads, p.grant(step).Reads...) // a re-check sees the failed step's input
		}
		slices.Sort(reads)
		p.checkAuthority(c.at("recheck"), Step{Role: p.Recheck.Role, Capability: p.Recheck.Capability, Reads: slices.Compact(reads), Writes: p.Recheck.Writes})
	}
	return faults
}

func (r Role) check(c checker, name string) {
	c.require(rolePattern.MatchString(name), "%q is not a role's name: use lower-case letters, digits, dashes and underscores", name)
	for _, capability := range r.Capabilities {
		c.at("capabilities", capability).code(capability)
	}
	for _, use := range r.Uses {
		known := []Recall{RecallDuplicates, RecallClearedHits, RecallHistory, RecallCalendar}
		c.at("uses", string(use)).require(slices.Contains(known, use), "%q is not a part of memory: there are %v", use, known)
	}
	for _, path := range r.Reads {
		c.at("reads", path).require(path == everything || pathPattern.MatchString(path), "%q is not a path like intake.company", path)
	}
	for _, path := range r.Writes {
		c := c.at("writes", path)
		c.require(pathPattern.MatchString(path), "%q is not a path like billing.account", path)
		c.require(!reserved.covers(path), "no agent may write %q", path)
	}
}

func (p Playbook) checkNeeds(c checker, step Step, before map[string][]string) {
	c.at("needs").require(!step.OnRequestInfo || len(step.Needs) == 0 && step.When == nil, "a step with on_request_info has no needs and no condition")
	for _, need := range step.Needs {
		c := c.at("needs", need)
		i := slices.IndexFunc(p.Steps, func(s Step) bool { return s.Name == need })
		if c.require(i >= 0, "step %q needs %q, and there is no such step", step.Name, need) {
			c.require(!p.Steps[i].OnRequestInfo, "%q runs only on a reviewer's request, so no step may need it", need)
			c.require(need != step.Name && !slices.Contains(before[need], step.Name), "cycle: %q needs %q, which waits for %q", step.Name, need, step.Name)
		}
	}
}

func (s Step) checkApproval(c checker) {
	c.at("approval").require(s.Approval == ByPolicy || s.Approval == Always, "approval is %q or %q, not %q", ByPolicy, Always, s.Approval)
	c.at("when").require(s.Approval != ByPolicy || s.When == nil, "an approval by policy cannot be skipped by a condition")
	c.at("approval").require(s.Role+s.Capability+s.Fallback+s.Undo == "" && len(s.Parts)+len(s.Writes) == 0 && !s.OnRequestInfo,
		"an approval is a person's, so it has no role, capability, writes, parts, fallback or undo")
}

func (p Playbook) checkWork(c checker, step Step) {
	if !c.require(step.Role != "" && step.Capability != "", "step %q needs a role and a capability, or else an approval", step.Name) {
		return
	}
	p.checkAuthority(c, step)
	c.at("time_limit").require(step.TimeLimit == 0 || step.TimeLimit >= Duration(100*time.Millisecond), "a time limit is at least 100ms")
	c.at("parts").require(len(step.Parts) == 0 || step.Fallback == "", "a re-plan takes the parts or the fallback, so give only one")
	for i, part := range step.Parts {
		c.at("parts", part).code(part)
		c.at("parts", part).require(!slices.Contains(step.Parts[:i], part), "part %q is listed twice", part)
	}
}

func (p Playbook) checkAuthority(c checker, step Step) {
	role, known := p.Roles[step.Role]
	if !c.at("role").require(known, "unknown role %q: add it under roles", step.Role) {
		return
	}
	for _, use := range [][2]string{{"capability", step.Capability}, {"fallback", step.Fallback}, {"undo", step.Undo}} {
		c.at(use[0]).require(use[1] == "" || slices.Contains(role.Capabilities, use[1]),
			"unknown capability %q: role %q has %s", use[1], step.Role, strings.Join(role.Capabilities, ", "))
	}
	for _, path := range step.Reads {
		c.at("reads", path).require(role.Reads.covers(path), "role %q may not read %q", step.Role, path)
	}
	for _, path := range step.Writes {
		c.at("writes", path).require(role.Writes.covers(path), "role %q may not write %q", step.Role, path)
	}
}

func (p Playbook) checkParallel(c checker, step, other Step) {
	c.at("spends").require(!step.Spends || !other.Spends, "%q and %q can run in parallel, and each could spend the whole budget", other.Name, step.Name)
	theirs := p.grant(other).Writes
	for _, path := range p.grant(step).Writes {
		c.at("writes", path).require(!theirs.covers(path) && !slices.ContainsFunc(theirs, Paths{path}.covers),
			"%q and %q can run in parallel, and both write %q: make one need the other, or narrow their writes", other.Name, step.Name, path)
	}
}

func (cond Condition) check(c checker) {
	compares := cond.Equals != nil || len(cond.In) > 0 || cond.Above != nil || cond.Below != nil || cond.Exists != nil
	combines := len(cond.All)+len(cond.Any) > 0 || cond.Not != nil
	c.require(compares == (cond.Path != "") && (compares || combines),
		"a condition has a path with equals, in, above, below or exists; or else all, any or not")
	c.at("path").require(cond.Path == "" || pathPattern.MatchString(cond.Path), "%q is not a path like intake.company.country", cond.Path)
	for _, inner := range slices.Concat(cond.All, cond.Any) {
		inner.check(c)
	}
	if cond.Not != nil {
		cond.Not.check(c.at("not"))
	}
}

// Check returns all that is wrong with the policy, as a policy for the given playbook.
func (p Policy) Check(playbook Playbook) Faults {
	const maxRetries, maxReminders = 10, 10
	var faults Faults
	c := checker{faults: &faults}
	c.at("min_confidence").require(p.MinConfidence >= 0 && p.MinConfidence <= 1, "a confidence runs from 0 to 1")
	for _, name := range slices.Sorted(maps.Keys(p.Thresholds)) {
		c.at("thresholds", name).require(p.Thresholds[name] >= p.MinConfidence && p.Thresholds[name] <= 1, "a threshold runs from min_confidence to 1")
	}
	c.at("retry_delays").require(len(p.RetryDelays) <= maxRetries, "there are at most %d retries", maxRetries)
	c.at("sla_at_risk").require(p.AtRisk > 0 && p.AtRisk <= 1, "this is a share of the time allowed, above 0 and at most 1")
	c.at("wait_for_client").require(p.WaitForClient > 0, "this must be longer than nothing")
	c.at("verification").require(p.Verification == "" || p.Verification == "automatic" || p.Verification == manualVerification,
		"verification is automatic or manual, not %q", p.Verification)
	c.at("remind_client_after").require(len(p.RemindClientAfter) <= maxReminders, "there are at most %d reminders", maxReminders)
	for i, after := range p.RemindClientAfter {
		c.at("remind_client_after").require(after > 0 && (i == 0 || after > p.RemindClientAfter[i-1]), "each time counts from the request, so each is later than the last")
	}
	for _, reason := range p.SecondApprover {
		c.at("second_approver").code(reason)
	}
	for _, rule := range p.RequiredDocuments {
		c.at("required_documents").require(len(rule.Types) > 0, "each rule names the types of document that it requires")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Tiers)) {
		c := c.at("sla_tiers", name)
		c.code(name)
		c.require(p.Tiers[name][StageEnd] > 0, "tier %q needs a time for %q, or nothing would bound a wait", name, StageEnd)
		for _, stage := range slices.Sorted(maps.Keys(p.Tiers[name])) {
			isStep := slices.ContainsFunc(playbook.Steps, func(s Step) bool { return s.Name == stage && !s.OnRequestInfo })
			c.at(stage).require(isStep || stage == StageEnd, "a stage is a step's name or %q, and %q is neither", StageEnd, stage)
			c.at(stage).require(p.Tiers[name][stage] > 0, "this must be longer than nothing")
		}
	}
	return faults
}
