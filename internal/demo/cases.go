package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"strconv"
	"time"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/apiclient"
	"github.com/usher-onboarding/usher/projections"
)

// Cases are what Stage has left in a sandbox.
type Cases struct {
	// Completed needed nobody, and Asked waits for its client. The others wait for a person.
	Completed, Asked                                    domain.WorkflowID
	Sanctions, Duplicate, Mismatch, Payment, Unverified domain.WorkflowID
	Inbox                                               domain.WorkflowID
	// Invoice may still be being read, since the first PDF takes some seconds.
	Invoice domain.WorkflowID
}

func sampleApplication(number string, source onboarding.Source) onboarding.Application {
	a := sample{number: number}.application()
	a.Source, a.Company.Address, a.Contact.TimeZone = source, "1 Sample Street, London", "Europe/London"
	return a
}

// Stage leaves a case of each common kind on the review desk, beside some onboardings that need nobody.
func Stage(ctx context.Context, client *apiclient.Client) (c Cases, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*patience)
	defer cancel()
	var started []domain.WorkflowID
	start := func(a onboarding.Application, files ...commands.Upload) (id domain.WorkflowID) {
		if err == nil {
			id, err = apply(ctx, client, a, files)
			started = append(started, id)
		}
		return id
	}
	first := sampleApplication("90000010", onboarding.ContractSigned)
	first.Notes = "Can our staff sign in through Okta? We also need to move our data from the old system."
	c.Completed = start(first, certificate(first.Company))
	for i, source := range []onboarding.Source{onboarding.TrialConversion, onboarding.InboundEnquiry, onboarding.ContractSigned} {
		start(sampleApplication(strconv.Itoa(90000011+i), source))
	}

	a := sampleApplication("90000021", onboarding.ContractSigned)
	a.Owners = []onboarding.Owner{{Name: "Listed Examplepersen", BirthDate: "1970-01-01"}}
	c.Sanctions = start(a, certificate(a.Company))

	a = sampleApplication("90000022", onboarding.TrialConversion)
	a.Company.Name = "Specimen Widgets Ltd"
	c.Mismatch = start(a, certificate(a.Company))

	a = sampleApplication("90000023", onboarding.ContractSigned)
	a.Notes = "Please bill our card 4111 1111 1111 1111."
	c.Payment = start(a)

	first.Source, first.Notes, first.Contact.Name, first.Contact.Email = onboarding.TrialConversion, "", "Sample Colleague", "colleague@sample-90000010.example"
	c.Duplicate = start(first)

	unregistered := func(name, email string) onboarding.Application {
		return onboarding.Application{Company: onboarding.Company{Name: name, Country: "IE"}, Contact: onboarding.Contact{Name: "Sample Contact", Email: email}}
	}
	c.Unverified = start(unregistered("Example Bakery", "owner@example-bakery.example"))
	c.Asked = start(unregistered("Placeholder Studio", "hello@placeholder-studio.example"))

	for _, id := range started {
		if err == nil {
			_, err = await(ctx, client, id, func(o projections.Onboarding) bool { return o.Status != domain.Running })
		}
	}
	if err == nil {
		err = ask(ctx, client, c.Asked)
	}
	if err != nil {
		return c, fmt.Errorf("stage the cases: %w", err)
	}
	mail, mailErr := apiclient.Decode[commands.Receipt](client.Do(ctx, http.MethodPost, "/v1/mail", []byte(forgedMail)))
	invoice, err := apiclient.Decode[projections.Document](client.Do(ctx, http.MethodPost, "/v1/documents?name=sample-invoice.pdf", invoicePDF(time.Now())))
	c.Inbox, c.Invoice = mail.Item, invoice.ID
	return c, errors.Join(mailErr, err)
}

func apply(ctx context.Context, client *apiclient.Client, a onboarding.Application, files []commands.Upload) (domain.WorkflowID, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	text, err := json.Marshal(a)
	if err != nil {
		return "", err
	}
	// Writing to memory cannot fail.
	_ = form.WriteField("application", string(text))
	for _, file := range files {
		part, _ := form.CreateFormFile("documents", file.Name)
		_, _ = part.Write(file.Content)
	}
	_ = form.Close()
	header := apiclient.Header{Name: "Content-Type", Value: form.FormDataContentType()}
	o, err := apiclient.Decode[projections.OnboardingSummary](client.Do(ctx, http.MethodPost, "/v1/onboardings", body.Bytes(), header))
	return o.ID, err
}

func ask(ctx context.Context, client *apiclient.Client, id domain.WorkflowID) error {
	_, err := apiclient.Post[struct{}](ctx, client, "/v1/reviews/"+string(id)+".review/decision", map[string]string{
		"decision": string(domain.RequestInfo), "reason": "No registry covers this company.",
		"question": "Please send us your certificate of incorporation.",
	})
	if err == nil {
		_, err = await(ctx, client, id, func(o projections.Onboarding) bool { return o.Status == domain.WaitingForClient })
	}
	return err
}
