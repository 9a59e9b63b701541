package communications

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"slices"
	"strings"
	"text/template"
	"unicode"

	gomail "github.com/wneessen/go-mail"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// maxHeaderRunes keeps a header within SMTP's line length even when it cannot be folded.
const maxHeaderRunes = 200

//go:embed templates/*.txt
var templateFiles embed.FS

// A template's first line is the subject, and its body follows an empty line.
var templates = template.Must(template.ParseFS(templateFiles, "templates/*.txt"))

// letter is what a template may say. Only Question can span lines.
type letter struct {
	Product, Company, Contact, Question string
	// Workspace is set only if it is active.
	Workspace *onboarding.Workspace
	// Accounts holds only the active ones, and each user once.
	Accounts []onboarding.Account
	Sandbox  bool
}

func (a *agent) letter(state onboarding.State) letter {
	l := letter{
		Product: oneLine(a.product), Company: oneLine(state.Intake.Company.Name), Contact: oneLine(state.Intake.Contact.Name),
		Question: strings.TrimSpace(state.Question), Sandbox: a.server != nil && a.server.Sandbox,
	}
	p := state.Provisioning
	if p == nil {
		return l
	}
	if p.Workspace != nil && p.Workspace.Status == onboarding.Active {
		l.Workspace = &onboarding.Workspace{URL: oneLine(p.Workspace.URL)}
	}
	listed := map[string]bool{}
	for _, system := range slices.Sorted(maps.Keys(p.Accounts)) {
		for _, account := range p.Accounts[system] {
			if account.UserName = oneLine(account.UserName); account.Status == onboarding.Active && !listed[account.UserName] {
				l.Accounts, listed[account.UserName] = append(l.Accounts, account), true
			}
		}
	}
	return l
}

// compose returns a mail to the contact, and what to record once it has gone.
func (a *agent) compose(k kind, workflowID string, state onboarding.State) (*gomail.Msg, *record, error) {
	if state.Intake == nil {
		return nil, nil, agents.Permanent("bad_snapshot", errors.New("the snapshot has no intake record: let this step read it in the playbook"))
	}
	occasion, err := k.occasion(state)
	if err != nil {
		return nil, nil, agents.Permanent("nothing_to_send", err)
	}
	contact := state.Intake.Contact
	to, err := mail.ParseAddress("<" + contact.Email + ">")
	if err != nil {
		return nil, nil, agents.Permanent("bad_recipient", fmt.Errorf("contact.email %q is not one mail address: correct it, then retry", contact.Email))
	}
	// net/mail leaves a backslash bare inside an encoded name, which makes the header unreadable.
	to.Name = headerText(strings.ReplaceAll(contact.Name, `\`, " "))

	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, k.name+".txt", a.letter(state)); err != nil {
		return nil, nil, agents.Permanent("bad_template", err)
	}
	subject, body, _ := strings.Cut(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\n\n")
	subject = headerText(subject)
	id := a.messageID(k.name, workflowID, occasion)

	msg := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if a.from != nil {
		msg.FromMailAddress(a.from)
	}
	msg.ToMailAddress(to)
	msg.Subject(subject)
	msg.SetMessageIDWithValue(id)
	msg.SetBodyString(gomail.TypeTextPlain, body)
	return msg, &record{
		Mail:   onboarding.Mail{To: contact.Email, Subject: subject, MessageID: "<" + id + ">", Sandbox: a.server != nil && a.server.Sandbox},
		ByHand: a.server == nil,
	}, nil
}

func (a *agent) messageID(kind, workflowID, occasion string) string {
	domain := "usher.invalid"
	if a.from != nil {
		own := a.from.Address[strings.LastIndexByte(a.from.Address, '@')+1:]
		if !strings.ContainsFunc(own, func(r rune) bool { return r > unicode.MaxASCII }) {
			domain = own
		}
	}
	sum := sha256.Sum256([]byte(kind + "\x00" + workflowID + "\x00" + occasion))
	return fmt.Sprintf("%s.%s.%x@%s", workflowID, kind, sum[:6], domain)
}

// oneLine turns each run of spaces and control characters into one space.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// headerText makes text safe as a header's value. It also breaks up "=?", since a reader would decode what
// follows as an encoded word, line breaks and all.
func headerText(s string) string {
	runes := []rune(strings.ReplaceAll(oneLine(s), "=?", "= ?"))
	if len(runes) > maxHeaderRunes {
		return string(runes[:maxHeaderRunes-1]) + "…"
	}
	return string(runes)
}
