package communications

import (
	"bytes"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// Sample is a mail as a sample client would get it.
type Sample struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
	HTML    string `json:"html"`
	// Attachments holds the names of the attached files.
	Attachments []string `json:"attachments"`
	// Message is the whole mail, as an .eml file.
	Message []byte `json:"-"`
}

// Preview renders one template for a sample client who has raised every topic. It contacts nothing.
func Preview(config Config, template, language string) (Sample, error) {
	if !slices.Contains(letters.Names, template) {
		return Sample{}, fmt.Errorf("there is no template %q: choose from %s", template, strings.Join(letters.Names, ", "))
	}
	if config.SMTP.Host != "" {
		config.SMTP = SMTP{Host: config.SMTP.Host} // whoever edits templates needs no password
	}
	a, err := newAgent(config)
	if err != nil {
		return Sample{}, err
	}
	tag := letters.Tag(language)
	if _, found := letters.Closest(a.library, tag); language != "" && !found && !strings.HasPrefix(tag+"-", "en-") {
		return Sample{}, fmt.Errorf("communications.templates has no folder for the language %q", language)
	}
	j, data := &job{agent: a, at: a.now()}, letters.Sample()
	for _, t := range a.topics {
		j.raised = append(j.raised, onboarding.RaisedTopic{Name: t.Name})
	}
	data.Product, data.Topics = a.product, j.sections(tag)
	o := outgoing{template: template, language: tag, data: data, to: mail.Address{Name: data.Contact, Address: data.Email}}
	call := onboarding.Kickoff{UID: "sample.kickoff@" + a.domain(), Start: data.Call.Start, End: data.Call.End, Host: "host@vendor.example"}
	if strings.HasSuffix(template, letters.Cancellation) || template == letters.Withdrawal {
		call.Status = onboarding.KickoffCancelled
	}
	switch {
	case template == letters.Welcome && len(a.schedule.hosts) == 0:
		o.data.Call = nil
	case template == letters.Withdrawal:
		o.data, o.event = letters.Data{}, &event{Invitation: j.invitation(call, o.to)}
	case template != letters.InfoRequest:
		o.event = &event{Invitation: j.invitation(call, o.to), language: tag, data: &data}
		o.event.Link = data.Call.Link
	}
	w, err := a.compose("sample", o)
	if err != nil {
		return Sample{}, err
	}
	sample := Sample{Subject: w.Subject, Text: w.Text, HTML: w.HTML, Attachments: []string{}}
	for _, file := range w.msg.GetAttachments() {
		sample.Attachments = append(sample.Attachments, file.Name)
	}
	var whole bytes.Buffer
	_, err = w.msg.WriteTo(&whole)
	sample.Message = whole.Bytes()
	return sample, err
}
