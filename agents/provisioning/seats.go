package provisioning

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/usher-onboarding/usher/agents/intake"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// former is an address that a correction took out, as Intake would have written it.
type former struct {
	email      string
	correction int
}

func formersOf(corrections map[string]onboarding.Correction) (formers []former) {
	for number := 1; number <= len(corrections); number++ {
		for _, typed := range corrections[strconv.Itoa(number)].FormerEmails {
			record := intake.Normalise(onboarding.Application{Contact: onboarding.Contact{Email: typed}})
			if record.Contact.Email != "" {
				formers = append(formers, former{record.Contact.Email, number})
			}
		}
	}
	return formers
}

// seat is one user's account as a job works on it. It starts as the state records it, or with no status.
type seat struct {
	onboarding.Account
	subject *subject
	// wanted says that the application has the user, and leftAt numbers the last correction that took the address out.
	wanted bool
	leftAt int
	// changed says that its groups must be looked at.
	changed bool
}

// seats joins the recorded accounts, the former addresses and the application's users. A delta replaces the whole
// list, so it must carry every account that an undo has to find.
func (w *work) seats() (seats []*seat) {
	byKey := map[string]*seat{}
	add := func(a onboarding.Account) *seat {
		if byKey[a.Key] == nil {
			s := &seat{Account: a, subject: &subject{
				job: w.job, key: a.Key, user: onboarding.User{Name: a.Name, Email: a.UserName, Role: a.Role}, values: cloneValues(a.Values),
			}}
			if !a.Existing {
				s.subject.id = a.ID
			}
			seats, byKey[a.Key] = append(seats, s), s
		}
		return byKey[a.Key]
	}
	for _, account := range w.accounts {
		add(account)
	}
	for _, f := range w.formers {
		add(onboarding.Account{Key: w.keyFor(f.email), UserName: f.email}).leftAt = f.correction
	}
	if email := w.intake.Contact.Email; w.corrections > 0 && email != "" { // the only user, until a correction lists others
		add(onboarding.Account{Key: w.keyFor(email), UserName: email})
	}
	for _, user := range w.intake.Users {
		s := add(onboarding.Account{Key: w.keyFor(user.Email), UserName: user.Email})
		s.wanted, s.subject.user = true, user
	}
	return seats
}

// owns reports whether this onboarding made the account.
func (s *seat) owns(r *resource) bool { return r != nil && (r.key == s.Key || r.id == s.subject.id) }

// strayed reports whether an attempt that never reported may have acted on an address that has gone again since.
func (w *work) strayed(s *seat) bool {
	if len(w.accounts) == 0 {
		return s.leftAt > 0
	}
	return s.leftAt > w.accounts[0].Corrections+1
}

// describe quotes the client's text, so that it cannot pass for a line of the instructions.
func (s *seat) describe() string {
	line := fmt.Sprintf("- %q", s.UserName)
	if user := s.subject.user; user.Name != "" {
		line += fmt.Sprintf(", name %q", user.Name)
	}
	if user := s.subject.user; user.Role != "" {
		line += fmt.Sprintf(", role %q", user.Role)
	}
	return line + ", key " + s.Key
}

// record makes the seats the outcome. The system's values are the contact's, since the welcome goes to nobody else.
func (w *work) record(seats []*seat) {
	w.accounts, w.values = nil, nil
	for _, s := range slices.DeleteFunc(slices.Clone(seats), func(s *seat) bool { return s.Status == "" }) {
		s.Corrections, s.Values = w.corrections, s.subject.values
		w.accounts = append(w.accounts, s.Account)
		if s.UserName == w.intake.Contact.Email && s.Status == onboarding.Active {
			w.values = s.Values
		}
	}
}
