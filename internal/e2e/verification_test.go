package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type verifiedCheck struct {
	Name, Outcome string
	Evidence      []struct {
		File      string
		FetchedAt time.Time `json:"fetched_at"`
	}
}

type verifiedScore struct {
	Confidence float64
	Checks     []verifiedCheck
}

type verifiedState struct {
	Verification struct{ Business, Identity verifiedScore }
	Documents    struct{ Missing []string }
}

func (c client) verified(id string) verifiedState {
	c.t.Helper()
	return parse[verifiedState](c.t, string(c.onboarding(id).State))
}

// passportPage returns a sample that runs until 2070.
func passportPage(name string) string {
	return "<!doctype html><html><body><h1>Passport</h1><pre>" +
		strings.ReplaceAll(("P<UTO" + name + strings.Repeat("<", 39))[:44]+"\nSAMPLE0011UTO8004026F7001017<<<<<<<<<<<<<<04", "<", "&lt;") + "</pre></body></html>"
}

const certificatePage = `<!doctype html><html><body><h1>Certificate of incorporation of a private limited company</h1>
<p>Company number 90000001</p><p>The Registrar of Companies for England and Wales hereby certifies that SAMPLE 90000001 LIMITED
is this day incorporated under the Companies Act 2006 as a private company.</p><p>Given at Companies House on 1 June 2015.</p></body></html>`

func TestRequiredDocumentsAreAwaitedAndThenChecked(t *testing.T) {
	t.Parallel()
	s := serve(t, policy(`required_documents:
  - {countries: [GB], sources: [inbound_enquiry], types: [identity_document, incorporation_certificate]}
  - {countries: [US], types: [bank_statement]}`))
	s.awaitStatus(s.apply(application(active+1, `"source": "contract_signed"`)), "completed")

	id := s.sendForm("/v1/onboardings", "application", application(active), "certificate.html", certificatePage).accepted()
	s.awaitReview(id, "document_missing")
	assert.Equal(t, []string{"identity_document"}, s.verified(id).Documents.Missing)
	assert.Subset(t, s.onboarding(id).step("verify").Result.Checks,
		[]check{{"certificate_name", "confirmed"}, {"certificate_number", "confirmed"}, {"identity_document", "not_run"}})
	s.sendForm("/v1/onboardings/"+id+"/documents", "passport.html", passportPage("CONTACT<<SAMPLE")).accepted()
	s.awaitStatus(id, "completed")
	assert.Equal(t, 0.85, s.verified(id).Verification.Identity.Confidence)

	id = s.sendForm("/v1/onboardings", "application", application(active+2, `"source": "contract_signed"`), "passport.html", passportPage("OKAFOR<<ADA")).accepted()
	s.awaitReview(id, "low_confidence")
	found := s.verified(id).Verification
	assert.Equal(t, []float64{0.95, 0.3}, []float64{found.Business.Confidence, found.Identity.Confidence})
	s.mustRun("replay", "--all")
}

func TestAReviewerUnderManualVerificationCanReadTheRegistrysReplies(t *testing.T) {
	t.Parallel()
	s := serve(t, policy("verification: manual"))
	id, other := s.apply(application(active)), s.apply(application(dissolved))
	assert.Equal(t, []string{"manual_verification"}, s.awaitReview(id, "manual_verification").Reasons)
	s.awaitReview(other, "manual_verification")

	evidence := s.verified(other).Verification.Business.Checks[0].Evidence
	require.Len(t, evidence, 1)
	assert.WithinDuration(t, time.Now(), evidence[0].FetchedAt, 2*patience)
	s.send("POST", "/v1/onboardings/"+other+"/corrections", `{"reason": "the wrong company", "company": {"name": "Sample 90000002 Ltd", "registration_number": "90000002"}}`).accepted()
	await(t, "the second verification", func() bool { return s.verified(other).Verification.Business.Confidence == 0.95 })

	assert.Contains(t, s.send("GET", "/v1/onboardings/"+other+"/registry-replies/"+evidence[0].File, "").want(200).body, `"company_status":"dissolved"`)
	s.awaitAudit(other, "READ_FILE")
	s.send("GET", "/v1/onboardings/"+id+"/registry-replies/"+evidence[0].File, "").problem(404)
}
