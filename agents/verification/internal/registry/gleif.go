package registry

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// leisPerCall keeps a batch within one page, which holds 200, and its address under 2,500 bytes.
const leisPerCall = 100

// GLEIF is the global index of legal entity identifiers.
type GLEIF struct {
	service
	batches batcher
}

// NewGLEIF returns the connector. Look-ups that come within the window share one call.
func NewGLEIF(c Connection, window time.Duration) (*GLEIF, error) {
	s, err := newService(NameGLEIF, c)
	g := &GLEIF{service: s}
	g.batches = batcher{window: window, size: leisPerCall, send: g.list}
	return g, err
}

// Record is what GLEIF holds on one LEI.
type Record struct {
	LEI    string `json:"lei"`
	Entity struct {
		LegalName      Name   `json:"legalName"`
		OtherNames     []Name `json:"otherNames"`
		Transliterated []Name `json:"transliteratedOtherNames"`
		// RegisteredAs is the number in the entity's home register.
		RegisteredAs string `json:"registeredAs"`
		// Jurisdiction is a country or a part of one, such as "US-DE".
		Jurisdiction string `json:"jurisdiction"`
		Status       string `json:"status"`
	} `json:"entity"`
	Registration struct {
		Status string `json:"status"`
	} `json:"registration"`
}

// Name is one of an entity's names.
type Name struct {
	Name string `json:"name"`
	// Type is such as "PREVIOUS_LEGAL_NAME".
	Type string `json:"type"`
}

type resource struct {
	Attributes Record `json:"attributes"`
}

// Record returns nil if the LEI was never issued. The LEI must be only letters and digits, since commas and
// exclamation marks have a meaning in a filter. Of a batch's reply, which names other clients, only this LEI's
// record is returned.
func (g *GLEIF) Record(ctx context.Context, lei string) (*Record, Reply, error) {
	read := func(reply Reply) (*Record, error) { return g.read(reply, lei) }
	record, reply, err := cached(ctx, g.service, lei, func() (Reply, error) {
		reply, found, err := g.batches.get(ctx, lei)
		if !found {
			reply.Status = http.StatusNotFound
		}
		return reply, err
	}, read)
	if err != nil || record != nil {
		return record, reply, err
	}
	// Absence from a list is no evidence that can be kept, so the registry is made to say it.
	path := "/lei-records/" + url.PathEscape(lei)
	return cached(ctx, g.service, path, func() (Reply, error) { return g.call(ctx, path, nil) }, read)
}

func (g *GLEIF) read(reply Reply, lei string) (*Record, error) {
	switch reply.Status {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, nil
	default:
		return nil, g.refused(reply.Status)
	}
	var one struct {
		Data resource `json:"data"`
	}
	if err := json.Unmarshal(reply.Body, &one); err != nil || one.Data.Attributes.LEI != lei || one.Data.Attributes.Entity.LegalName.Name == "" {
		return nil, g.garbled("this LEI's record")
	}
	return &one.Data.Attributes, nil
}

// list returns each record in the form that a call for it alone would give.
func (g *GLEIF) list(ctx context.Context, leis []string) (map[string]Reply, error) {
	query := url.Values{"filter[lei]": {strings.Join(leis, ",")}, "page[size]": {strconv.Itoa(leisPerCall)}}
	reply, err := g.call(ctx, "/lei-records?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	if reply.Status != http.StatusOK {
		return nil, g.refused(reply.Status)
	}
	var list struct {
		Data []jsontext.Value `json:"data"`
	}
	if err := json.Unmarshal(reply.Body, &list); err != nil || list.Data == nil {
		return nil, g.garbled("a list of records")
	}
	replies := map[string]Reply{}
	for _, raw := range list.Data {
		var r resource
		if json.Unmarshal(raw, &r) == nil { // one that cannot be read is asked for again, and fails alone
			lei := r.Attributes.LEI
			reply.Request, reply.Body = "GET /lei-records?filter[lei]="+lei, []byte(`{"data":`+string(raw)+`}`)
			replies[lei] = reply
		}
	}
	return replies, nil
}

// Probe asks for an LEI that does not exist.
func (g *GLEIF) Probe(ctx context.Context) error {
	_, err := g.list(ctx, []string{"00000000000000000098"})
	return err
}
