package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// The sandbox's registry knows companies from active as trading, and those from dissolved as dissolved.
const (
	active    = 90000001
	dissolved = 99000001
)

// application returns a sample company's, with any further members.
func application(number int, members ...string) string {
	return fmt.Sprintf(`{"company": {"name": "Sample %d Ltd", "country": "GB", "registration_number": "%[1]d"},
		"contact": {"name": "Sample Contact", "email": "contact@sample-%[1]d.example"}%s}`,
		number, strings.Join(append([]string{""}, members...), ", "))
}

func applicationOf(name string) string {
	return fmt.Sprintf(`{"company": {"name": %q}, "contact": {"name": "Sample Contact", "email": "contact@%s.example"}}`, name, strings.Fields(name)[0])
}

func sanctionsList(names ...string) string {
	text := "id,schema,name,aliases\n"
	for _, name := range append(names, "Blocked Example Trading") {
		text += fmt.Sprintf("%s,Company,%s,\n", strings.ReplaceAll(name, " ", "-"), name)
	}
	return text
}

func contactOf(number int) string { return fmt.Sprintf("contact@sample-%d.example", number) }

func rawMail(from, headers, text string) string {
	return "From: " + from + "\nSubject: Hello\n" + headers + "\n" + text
}

// invoicePage returns an invoice for 100.00 and 20.00 of tax.
func invoicePage(total, more string) string {
	return `<!doctype html><html><head><title>Invoice</title></head><body><h1>Invoice</h1><p>Sample Supplies Ltd</p>
<p>Invoice number: INV-2041</p><p>Invoice date: 3 March 2030</p><p>Thank you for your order, which we have now delivered in full to your office.</p>
<table><tr><td>Subtotal</td><td>£100.00</td></tr><tr><td>VAT 20%</td><td>£20.00</td></tr><tr><td>Total due</td><td>£` + total + `</td></tr></table>
<p>` + more + `</p></body></html>`
}

// lists are those that views hold.
var lists = []string{
	"/v1/onboardings?", "/v1/onboardings?status=needs_review&", "/v1/reviews?", "/v1/clients?", "/v1/agents?", "/v1/audit?", "/v1/dead-letters?",
}

// populated returns a server at rest, with onboardings that have completed, wait for review, were cancelled or have failed.
func populated(t *testing.T) (s *server, ids []string) {
	s = serve(t, policy("retry_delays: []"))
	for i := range 3 {
		ids = append(ids, s.apply(application(active+i)))
		s.awaitStatus(ids[i], "completed")
	}
	for i := range 3 {
		id := s.apply(application(dissolved + i))
		s.awaitReview(id, "low_confidence")
		s.awaitStep(id, "create_workspace", "completed")
		ids = append(ids, id)
	}
	s.send("POST", "/v1/onboardings/"+ids[3]+"/cancel", "").want(202)
	s.awaitStatus(ids[3], "cancelled")
	s.fault("smtp", `{"status": 451}`)
	ids = append(ids, s.apply(application(active+3)))
	s.awaitReview(ids[6], "stage_failures")
	await(t, "the views to catch up", func() bool { return len(list[review](s.client, "/v1/reviews")) == 3 })
	return s, ids
}
