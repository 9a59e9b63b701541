package commands

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/eventstore"
)

const cardNumber = "4111 1111 1111 1111"

// simClient is one applicant, and what the outside world holds for it.
type simClient struct {
	*sim
	key         string
	application onboarding.Application
	files       []Upload
	id          domain.WorkflowID
	// doubtful makes verification score low.
	doubtful bool
	// outages counts, by capability, the attempts that will still fail.
	outages map[string]int

	workspace, activated, accounts, billed, welcomed bool
}

func (s *sim) client() *simClient {
	c := &simClient{sim: s, key: fmt.Sprint("key-", len(s.clients)), outages: map[string]int{}}
	c.application = onboarding.Application{Company: onboarding.Company{Name: c.key, Country: "GB"}, Contact: onboarding.Contact{Email: "contact@sample.example"}}
	s.clients = append(s.clients, c)
	return c
}

func (s *sim) newClient() {
	c := s.client()
	c.doubtful = s.chance(0.3)
	c.application.Source = pick(s, onboarding.ContractSigned, onboarding.TrialConversion, onboarding.InboundEnquiry)
	c.application.Company.Country = pick(s, "GB", "US")
	if s.chance(0.15) {
		c.application.Notes = "bill " + cardNumber
	}
	if s.chance(0.3) {
		capability := pick(s, onboarding.CanIntake, onboarding.CanVerify, onboarding.CanCreateWorkspace, onboarding.CanGrantAccess, onboarding.CanWelcome)
		c.outages[capability] = s.rand.IntN(17)
	}
	if s.chance(0.2) {
		c.outages[pick(s, onboarding.CanRemoveWorkspace, onboarding.CanRevokeAccess, onboarding.CanRecheck, onboarding.CanRequestInfo)] = s.rand.IntN(7)
	}
	s.after(s.upTo(time.Second), c.apply)
	if s.chance(0.2) {
		s.after(s.upTo(time.Second), c.apply) // an impatient caller
	}
	if s.chance(0.3) {
		s.after(s.upTo(time.Second<<s.rand.IntN(9)), c.cancel)
	}
	for range pick(s, 0, 0, 0, 1, 1, 2) {
		s.after(s.upTo(time.Second<<s.rand.IntN(10)), c.amend)
	}
	if s.withFiles && s.chance(0.5) {
		c.files = []Upload{c.file()}
	}
}

// file returns a new file, which may be one that cannot be read.
func (c *simClient) file() Upload {
	return Upload{Content: fmt.Appendf(nil, pick(c.sim, "<html><body>%d</body></html>", "<html><body>%d</body></html>", "\x00\x01%d"), c.rand.Int())}
}

// amend corrects the application, or sends a late file.
func (c *simClient) amend() {
	if c.id == "" {
		return
	}
	patch := fmt.Sprintf(pick(c.sim, `{"contact":{"email":"c%d@sample.example"}}`, `{"company":{"registration_number":"n%d"}}`), c.rand.IntN(1000))
	var late []Upload
	if c.withFiles && c.chance(0.5) {
		late = append(late, c.file())
	}
	c.call(func(s *Service) (err error) {
		if late != nil {
			_, err = s.AddToOnboarding(background, AddToOnboarding{Onboarding: c.id, Documents: late, By: "client"})
		} else {
			_, err = s.CorrectOnboarding(background, CorrectOnboarding{Onboarding: c.id, Patch: []byte(patch), By: "manager", Reason: "simulated"})
		}
		return err
	}, nil)
}

func pick[T any](s *sim, options ...T) T { return options[s.rand.IntN(len(options))] }

func (c *simClient) apply() {
	var id domain.WorkflowID
	c.call(func(s *Service) (err error) {
		id, err = s.StartOnboarding(background, StartOnboarding{Application: c.application, Documents: c.files, IdempotencyKey: c.key, By: "crm"})
		return err
	}, func(err error) {
		c.require(err == nil && (c.id == "" || c.id == id), "one key gave workflows %s and %s (%v)", c.id, id, err)
		c.id = id
	})
}

func (c *simClient) cancel() {
	if c.id == "" {
		return
	}
	c.call(func(s *Service) error {
		_, err := s.CancelWorkflow(background, CancelWorkflow{Workflow: c.id, By: "manager"})
		return err
	}, nil)
}

// clientOf finds a workflow's client, who may not have been told the id yet.
func (s *sim) clientOf(id domain.WorkflowID) *simClient {
	id = id.Root()
	if i := slices.IndexFunc(s.clients, func(c *simClient) bool { return c.id == id }); i >= 0 {
		return s.clients[i]
	}
	started, err := s.truth.Case(background, id)
	if errors.Is(err, domain.ErrNotFound) {
		return &simClient{sim: s} // a file's workflow starts before its onboarding does
	}
	name := must(started, err).State.At("application.company.name")
	return s.clients[slices.IndexFunc(s.clients, func(c *simClient) bool { return `"`+c.key+`"` == string(name) })]
}

// affect changes the outside world, as an agent or a person would.
func (c *simClient) affect(capability, part string) {
	switch capability {
	case onboarding.CanCreateWorkspace:
		c.workspace = true
	case onboarding.CanRemoveWorkspace:
		c.require(!c.accounts && !c.activated, "%s: the workspace was removed before access was revoked", c.key)
		c.workspace = false
	case onboarding.CanGrantAccess:
		c.require(c.approved(), "%s: access without approval", c.key)
		c.require(c.workspace, "%s: access to no workspace", c.key)
		c.accounts, c.activated = c.accounts || part != onboarding.PartWorkspace, c.activated || part != onboarding.PartAccounts
	case onboarding.CanRevokeAccess:
		c.accounts, c.activated = false, false
	case "open_account", "close_account":
		c.billed = capability == "open_account"
	case onboarding.CanWelcome:
		c.require(c.accounts && c.activated, "%s: a welcome before provisioning", c.key)
		c.welcomed = true
	}
}

// approved reads the tasks' own records, and none of the orchestrator's: either a person has approved, or an agent has
// verified the client with confidence and no payment data is present. checkApprovals does the same for amendments.
func (c *simClient) approved() bool {
	verified := false
	for i := range c.records {
		r := &c.records[i]
		if r.Workflow != c.id && (c.id != "" || r.Workflow == "" || c.clientOf(r.Workflow) != c) {
			continue
		}
		_, id := r.Stream.Split()
		switch e := must(r.Event()).(type) {
		case domain.WorkflowAmended:
			if verified && !c.doubtful && c.application.Notes == "" {
				return true // access that was on its way may still land
			}
		case domain.TaskDecided:
			if step := domain.TaskID(id).Step(); step == "verify" || step == "review" {
				if verified = false; e.Decision == domain.Approve {
					return true
				}
			}
		case domain.TaskCompleted:
			if domain.TaskID(id).Step() == "verify" {
				verified = e.Facts.Confidence >= 0.8
			}
		}
	}
	return verified && !c.doubtful && c.application.Notes == ""
}

// notice lets people see the tasks that come into their queue. Some they never get to.
func (s *sim) notice(records []eventstore.Record) {
	for i := range records {
		if r := &records[i]; r.Type == (domain.TaskReferred{}).EventType() && !s.calm.IsZero() {
			_, id := r.Stream.Split()
			for range pick(s, 0, 1, 1, 1, 1, 1, 1, 2) {
				s.after(s.upTo(time.Second<<s.rand.IntN(11)), func() { s.decide(domain.TaskID(id)) })
			}
		}
	}
}

func (s *sim) decide(id domain.TaskID) {
	c := must(s.truth.Case(background, id.Workflow()))
	request, task := c.Task(id)
	decision := pick(s, task.Referral.Decisions...)
	if decision == domain.Reject && s.chance(0.5) {
		decision = task.Referral.Decisions[0]
	}
	if decision == domain.Complete && task.WithPerson() && !request.Withdrawn {
		step := c.Workflow.Rules.Playbook.Steps[slices.IndexFunc(c.Workflow.Rules.Playbook.Steps, func(step domain.Step) bool { return step.Name == request.Step })]
		capability := step.Capability
		if request.Undo {
			capability = step.Undo
		}
		s.clientOf(id.Workflow()).affect(capability, request.Part)
	}
	s.call(func(service *Service) error {
		_, err := service.DecideReview(background, DecideReview{Review: id, Decision: decision, By: "manager", Reason: "simulated"})
		return err
	}, nil)
}
