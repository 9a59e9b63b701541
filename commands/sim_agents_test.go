package commands

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// simAgent stands in for an agent's process. Like a real one, it has its effect only within its lease, and never
// after it has crashed.
type simAgent struct {
	*sim
	profile message.Profile
	session message.Session
	// life changes at each crash.
	life  int
	alive bool
	seen  map[string]bool
}

func (s *sim) hireAgents() {
	roles := s.roles()
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		if role == "documents" || role == document.RolePDF || role == document.RoleImage {
			continue // the first is the control loop's own, and the simulated files are web pages
		}
		for n := range 2 {
			a := s.hire(role, n, 1+s.rand.IntN(2))
			if s.chance(0.2) {
				s.after(s.upTo(time.Second<<s.rand.IntN(8)), a.stop)
			}
		}
	}
}

func (s *sim) roles() map[string]domain.Role {
	roles := maps.Clone(s.rules.Onboarding.Playbook.Roles)
	if s.withFiles {
		maps.Copy(roles, s.rules.Document.Playbook.Roles)
	}
	return roles
}

func (s *sim) hire(role string, n, maxLoad int) *simAgent {
	a := &simAgent{sim: s, profile: message.Profile{
		ID: fmt.Sprintf("%s-%d", role, n), Role: role, Capabilities: s.roles()[role].Capabilities, MaxLoad: maxLoad,
	}}
	s.agents = append(s.agents, a)
	s.after(0, a.start)
	return a
}

func (a *simAgent) start() {
	a.call(func(s *Service) (err error) {
		if a.session, err = s.RegisterAgent(background, a.profile); err != nil {
			return err
		}
		return s.AgentListening(background, a.session)
	}, func(err error) {
		a.require(err == nil, "%s cannot register: %v", a.profile.ID, err)
		a.alive, a.seen = true, map[string]bool{}
	})
}

// stop crashes the agent, and it comes back sooner or later than the health checks notice. Or it only cuts the
// agent off from them, so that it is given up while it goes on working.
func (a *simAgent) stop() {
	if !a.alive {
		return
	}
	checked, noticed := must(a.truth.RefreshAgent(background, domain.Agent{ID: domain.AgentID(a.profile.ID)})), time.Duration(0)
	if a.chance(0.6) {
		a.alive, noticed = false, 30*time.Second
		a.life++
		if a.chance(0.5) {
			a.after(a.upTo(5*time.Second), a.start)
			return
		}
	}
	a.after(noticed, func() {
		a.call(func(s *Service) error { return s.GiveUpAgent(background, checked, "health_checks_failed") }, func(error) { a.after(a.upTo(time.Minute), a.start) })
	})
}

func (a *simAgent) receive(topic string, body []byte) {
	if !a.alive || topic != a.session.Assignments {
		return
	}
	task, err := message.DecodeAssignment(body)
	a.require(err == nil, "an assignment cannot be read: %v", err)
	a.require(!bytes.Contains(body, []byte(cardNumber)), "a card number reached an agent")
	a.require(len(a.streams[domain.TaskID(task.TaskID).Stream()]) >= task.Lease.Attempt, "an assignment was sent that the log does not hold")
	left := task.Lease.ExpiresAt.Sub(a.now)
	if left < time.Second || a.seen[task.Lease.Token] {
		return
	}
	a.seen[task.Lease.Token] = true
	takes, life := time.Second, a.life
	if a.trouble(a.weather.delay) {
		takes = left
	}
	a.after(a.upTo(takes), func() {
		if a.life != life {
			return
		}
		report := a.attempt(task)
		body := must(report.Encode())
		if a.trouble(a.weather.misbehave / 10) {
			body = bytes.Replace(body, []byte(`"state_object":{`), []byte(`"state_object":{ `), 1)
		}
		a.transmit(func() { a.deliverReport(body) })
	})
}

func (a *simAgent) attempt(task message.Assignment) message.Report {
	client, capability := a.clientOf(domain.WorkflowID(task.ParentTaskID)), task.RequiredCapability
	report := task.Reply(message.Completed, a.now)
	failure := func(outcome message.Outcome, permanent bool) message.Report {
		report.Outcome, report.Error, report.RetryAt = outcome, &message.Failure{Code: "simulated", Permanent: permanent}, a.now.Add(a.upTo(5*time.Minute))
		return report
	}
	if client.outages[capability] > 0 {
		client.outages[capability]--
		if a.chance(0.3) {
			client.affect(capability, task.Part) // the server acted, and its answer was lost
		}
		return failure(message.Failed, false)
	}
	if a.trouble(a.weather.misbehave) {
		switch a.rand.IntN(6) {
		case 0:
			return failure(message.Deferred, false)
		case 1:
			return failure(message.Declined, false)
		case 2:
			return failure(message.Failed, true)
		case 3:
			report.Outcome, report.Manual = message.Manual, &message.Instruction{Text: "by hand", Draft: &message.Draft{Name: "d", MediaType: "text/plain", Content: []byte("d")}}
			return report
		case 4:
			report.State = []byte(`{"application":{"notes":"rewritten"}}`)
			return report
		}
		return failure(message.Failed, false)
	}
	client.affect(capability, task.Part)
	report.Confidence = 1
	if capability == onboarding.CanVerifyOffline || capability == onboarding.CanVerify && client.doubtful ||
		(capability == onboarding.CanRecheck || capability == "open_account") && a.chance(0.2) {
		report.Confidence = 0.5
	}
	purpose := domain.PurposeWork
	if capability == onboarding.CanRecheck {
		purpose = domain.PurposeRecheck
	}
	rules := a.rules.Onboarding
	if strings.Contains(task.TaskID, "--d") {
		rules = a.rules.Attachment
	}
	if capability == document.CanCheck {
		report.State = []byte(`{"quality":{"score":1}}`)
		return report
	}
	delta := fmt.Sprintf(`{"attempt":%d}`, task.Lease.Attempt)
	for _, name := range slices.Backward(strings.Split(rules.Grant(domain.StepRequested{Step: task.Step, Purpose: purpose}).Writes[0], ".")) {
		delta = fmt.Sprintf(`{%q:%s}`, name, delta)
	}
	report.State = []byte(delta)
	return report
}
