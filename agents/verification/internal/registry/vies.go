package registry

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/agents"
)

var (
	memberStates = strings.Fields("AT BE BG CY CZ DE DK EE EL ES FI FR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK XI")
	vatShape     = regexp.MustCompile(`^([A-Z]{2})?([0-9A-Z+*]{2,12})$`)
	separators   = strings.NewReplacer(" ", "", ".", "", "-", "")
	errorCode    = regexp.MustCompile(`^[A-Z0-9_-]{1,40}$`)
)

// VAT is a VAT number as VIES takes it.
type VAT struct{ State, Number string }

// ParseVAT splits off a number's prefix, or takes it from the company's country. It reports whether VIES covers it.
func ParseVAT(number, country string) (vat VAT, covered bool) {
	parts := vatShape.FindStringSubmatch(separators.Replace(strings.ToUpper(number)))
	if parts == nil {
		return VAT{}, false
	}
	if vat = (VAT{parts[1], parts[2]}); vat.State == "" {
		vat.State = country
	}
	if vat.State == "GR" {
		vat.State = "EL"
	}
	return vat, slices.Contains(memberStates, vat.State)
}

// Country returns the ISO code of the country that issued the number.
func (v VAT) Country() string {
	switch v.State {
	case "EL":
		return "GR"
	case "XI":
		return "GB"
	}
	return v.State
}

// VIES is the European Commission's gateway to the member states' VAT registers.
type VIES struct {
	service
	requester VAT
}

// NewVIES returns the connector. With the operator's own VAT number, replies carry a consultation number.
func NewVIES(c Connection, requester string) (*VIES, error) {
	s, err := newService(NameVIES, c)
	vat, covered := ParseVAT(strings.TrimSpace(requester), "")
	if err == nil && requester != "" && !covered {
		err = fmt.Errorf("%s must be an EU VAT number with its prefix", s.setting("requester_vat_number"))
	}
	return &VIES{s, vat}, err
}

// Trader is what a member state says of a VAT number.
type Trader struct {
	Valid bool
	// Names is empty where the state withholds them.
	Names []string
	// Consultation is VIES's own proof that the check was made.
	Consultation string
}

// Trader looks a number up.
func (v *VIES) Trader(ctx context.Context, vat VAT) (Trader, Reply, error) {
	return cached(ctx, v.service, vat.State+vat.Number, func() (Reply, error) {
		body, err := json.Marshal(struct {
			State           string `json:"countryCode"`
			Number          string `json:"vatNumber"`
			RequesterState  string `json:"requesterMemberStateCode,omitempty"`
			RequesterNumber string `json:"requesterNumber,omitempty"`
		}{vat.State, vat.Number, v.requester.State, v.requester.Number})
		if err != nil {
			return Reply{}, err
		}
		return v.call(ctx, "/check-vat-number", body)
	}, func(reply Reply) (Trader, error) { return v.read(reply, vat) })
}

func (v *VIES) read(reply Reply, vat VAT) (Trader, error) {
	var body struct {
		State        string `json:"countryCode"`
		Number       string `json:"vatNumber"`
		Valid        *bool  `json:"valid"`
		Name         string `json:"name"`
		Consultation string `json:"requestIdentifier"`
		Errors       []struct {
			Code string `json:"error"`
		} `json:"errorWrappers"`
	}
	// Errors come with any status, 200 included.
	err := json.Unmarshal(reply.Body, &body, jsontext.AllowInvalidUTF8(true))
	switch {
	case err == nil && len(body.Errors) > 0:
		return Trader{}, v.fault(body.Errors[0].Code, reply.Status)
	case reply.Status != http.StatusOK:
		return Trader{}, v.refused(reply.Status)
	case err != nil || body.Valid == nil || (VAT{body.State, body.Number}) != vat:
		return Trader{}, v.garbled("a verdict on this number")
	}
	trader := Trader{Valid: *body.Valid, Consultation: body.Consultation}
	for name := range strings.SplitSeq(body.Name, "||") { // between a legal name and a trading name
		if name = strings.Trim(name, "- \n"); name != "" {
			trader.Names = append(trader.Names, name)
		}
	}
	return trader, nil
}

// fault returns nil for the one error that is a verdict on the number.
func (v *VIES) fault(code string, status int) error {
	switch {
	case code == "INVALID_INPUT":
		return nil
	case !errorCode.MatchString(code):
		return v.garbled("an error code")
	case code == "INVALID_REQUESTER_INFO":
		return agents.Permanent("registry_credentials", fmt.Errorf("%s answered %s: check %s", v.name, code, v.setting("requester_vat_number")))
	case strings.HasSuffix(code, "_BLOCKED"), status != http.StatusOK && strings.HasPrefix(code, "VOW-"):
		return agents.Permanent("registry_refused", fmt.Errorf("%s refused the request with %s", v.name, code))
	}
	return agents.Fail("registry_unavailable", fmt.Errorf("%s could not check the number: %s", v.name, code))
}

// Probe asks which member states are answering.
func (v *VIES) Probe(ctx context.Context) error {
	reply, err := v.call(ctx, "/check-status", nil)
	switch {
	case err != nil:
		return err
	case reply.Status != http.StatusOK:
		return v.refused(reply.Status)
	case !jsontext.Value(reply.Body).IsValid():
		return fmt.Errorf("%w: check %s", v.garbled("its status"), v.setting("url"))
	}
	return nil
}
