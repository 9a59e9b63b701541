package communications

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"maps"
	"net/mail"
	"regexp"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/communications/internal/calendar"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// outgoing is a mail that has yet to be written.
type outgoing struct {
	template, language string
	data               letters.Data
	to                 mail.Address
	event              *event
	// occasion tells apart one workflow's mails of this template to this address.
	occasion string
	// essential says that the step fails without this mail.
	essential bool
	topics    []onboarding.RaisedTopic
	// record, if set, is where the mail is recorded once it has gone.
	record **onboarding.Mail
}

// event is an invitation that lacks its title and agenda. With no data, it takes the mail's subject and no agenda.
type event struct {
	calendar.Invitation
	language string
	data     *letters.Data
}

func (j *job) client() mail.Address {
	return mail.Address{Name: letters.HeaderText(j.contact.Name), Address: j.contact.Email}
}

var (
	signInName = regexp.MustCompile(`(?i)^(sign|log)[_-]?in`)
	// layoutMark is what would start a heading or a list, at the start of a template's line.
	layoutMark = regexp.MustCompile(`^([#-])( |$)`)
)

func plain(s string) string { return layoutMark.ReplaceAllString(letters.OneLine(s), "$1\u00a0") }

// data returns what a template may say of the onboarding.
func (j *job) data(language string) letters.Data {
	d := letters.Data{
		Product: j.product, Company: plain(j.state.Intake.Company.Name), Contact: plain(j.contact.Name), Email: plain(j.contact.Email),
		Topics: j.sections(language), Values: map[string]map[string]string{}, Sandbox: j.sandbox(),
	}
	p := j.state.Provisioning
	if p == nil {
		return d
	}
	if p.Workspace != nil && p.Workspace.Status == onboarding.Active {
		d.Workspace = &letters.Workspace{URL: plain(p.Workspace.URL)}
	}
	listed := map[string]bool{}
	for _, system := range slices.Sorted(maps.Keys(p.Accounts)) {
		for _, account := range p.Accounts[system] {
			if name := plain(account.UserName); account.Status == onboarding.Active && !listed[name] {
				d.Accounts, listed[name] = append(d.Accounts, letters.Account{UserName: name, Existing: account.Existing}), true
			}
		}
	}
	for _, system := range slices.Sorted(maps.Keys(p.Values)) {
		d.Values[system] = map[string]string{}
		for _, name := range slices.Sorted(maps.Keys(p.Values[system])) {
			value := plain(p.Values[system][name])
			if d.Values[system][name] = value; signInName.MatchString(name) && letters.IsLink(value) && !slices.Contains(d.SignIn, value) {
				d.SignIn = append(d.SignIn, value)
			}
		}
	}
	return d
}

// written is a mail that is ready to go.
type written struct {
	outgoing
	letters.Letter
	msg *gomail.Msg
}

func recipient(who mail.Address) (*mail.Address, error) {
	to, err := mail.ParseAddress("<" + who.Address + ">")
	if err != nil {
		return nil, agents.Permanent("bad_recipient", fmt.Errorf("contact.email %q is not one mail address: correct it, then retry", who.Address))
	}
	// net/mail leaves a backslash bare inside an encoded name, which makes the header unreadable.
	to.Name = letters.HeaderText(strings.ReplaceAll(who.Name, `\`, " "))
	return to, nil
}

func (a *agent) compose(workflowID string, o outgoing) (w written, err error) {
	to, err := recipient(o.to)
	if err != nil {
		return w, err
	}
	set := a.library.For(o.language)
	w.outgoing = o
	if w.Letter, err = set.Render(o.template, o.data); err != nil {
		return w, agents.Permanent("bad_template", err)
	}
	// Replies and bounces find their onboarding by the id at the start.
	w.msg = a.newMessage(to, workflowID+"."+o.template+"."+digest(o.to.Address, o.occasion), w.Subject, w.Text)
	w.msg.AddAlternativeString(gomail.TypeTextHTML, w.HTML)
	if o.event != nil {
		err = a.invite(w)
	}
	if o.template == letters.Welcome {
		for _, m := range set.Materials {
			w.msg.AttachReadSeeker(m.Name, bytes.NewReader(m.Content))
		}
	}
	return w, err
}

// invite adds the event twice: mail programs show answer buttons for the last alternative, and the file serves the rest.
func (a *agent) invite(w written) error {
	v := w.event.Invitation
	v.Title = w.Subject
	if w.event.data != nil {
		text, err := a.library.For(w.event.language).Render(letters.Event, *w.event.data)
		if err != nil {
			return agents.Permanent("bad_template", err)
		}
		v.Title, v.Agenda = text.Subject, strings.TrimSpace(text.Text)
	}
	w.msg.AddAlternativeString(gomail.ContentType("text/calendar; method="+v.Method()), v.String(), gomail.WithPartEncoding(gomail.EncodingB64))
	w.msg.AttachReadSeeker("invite.ics", strings.NewReader(v.String()), gomail.WithFileContentType("application/ics"))
	return nil
}

// digest is too short to be masked as a card or account number.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:12])
}
