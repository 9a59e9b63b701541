package registry

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
)

const (
	peoplePerPage = 100
	// maxPages bounds what one company can take of the quota.
	maxPages = 20
)

// CompaniesHouse is the register of GB companies.
type CompaniesHouse struct{ service }

// NewCompaniesHouse returns the connector.
func NewCompaniesHouse(c Connection, key string) (*CompaniesHouse, error) {
	s, err := newService(NameCompaniesHouse, c)
	s.key = key
	return &CompaniesHouse{s}, err
}

// Profile is a company's entry.
type Profile struct {
	Name          string `json:"company_name"`
	Number        string `json:"company_number"`
	Status        string `json:"company_status"`
	StatusDetail  string `json:"company_status_detail"`
	PreviousNames []struct {
		Name string `json:"name"`
	} `json:"previous_company_names"`
}

// Profile returns nil if no company has the number.
func (c *CompaniesHouse) Profile(ctx context.Context, number string) (*Profile, Reply, error) {
	path := "/company/" + url.PathEscape(number)
	return cached(ctx, c.service, path, func() (Reply, error) { return c.call(ctx, path, nil) },
		func(reply Reply) (*Profile, error) { return c.readProfile(reply, number) })
}

func (c *CompaniesHouse) readProfile(reply Reply, number string) (*Profile, error) {
	switch reply.Status {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, nil
	default:
		return nil, c.refused(reply.Status)
	}
	var p Profile
	if err := json.Unmarshal(reply.Body, &p); err != nil || p.Name == "" || p.Number != number {
		return nil, c.garbled("this company's profile")
	}
	return &p, nil
}

// Probe asks for a company that does not exist, which is an answer too.
func (c *CompaniesHouse) Probe(ctx context.Context) error {
	const nobody = "00000000"
	reply, err := c.call(ctx, "/company/"+nobody, nil)
	if err == nil {
		_, err = c.readProfile(reply, nobody)
	}
	return err
}

// Person is an officer, or a person with significant control. Either may be a company.
type Person struct {
	// Name is "SURNAME, Given names" for an officer, and "Title Given names Surname" for a controller.
	Name string `json:"name"`
	// Role is an officer's, such as "director".
	Role string `json:"officer_role"`
	// Kind is a controller's, such as "individual-person-with-significant-control".
	Kind string `json:"kind"`
	Born struct {
		Year  int `json:"year"`
		Month int `json:"month"`
	} `json:"date_of_birth"`
	ResignedOn string `json:"resigned_on"`
	CeasedOn   string `json:"ceased_on"`
	Ceased     bool   `json:"ceased"`
}

// Current reports whether the person still holds the position.
func (p Person) Current() bool { return p.ResignedOn == "" && p.CeasedOn == "" && !p.Ceased }

// People is one of a company's lists, former members included.
type People struct {
	All     []Person
	Replies []Reply
	// Partial says that the list goes on beyond what was read.
	Partial bool
}

// Officers returns a company's directors, secretaries and members.
func (c *CompaniesHouse) Officers(ctx context.Context, number string) (People, error) {
	return c.people(ctx, number, "officers")
}

// Controllers returns a company's persons with significant control.
func (c *CompaniesHouse) Controllers(ctx context.Context, number string) (People, error) {
	return c.people(ctx, number, "persons-with-significant-control")
}

type page struct {
	Items []Person `json:"items"`
	Start int      `json:"start_index"`
	Total *int     `json:"total_results"`
}

// people caches each page by itself, so that a task which is deferred in the middle of a list keeps its place.
func (c *CompaniesHouse) people(ctx context.Context, number, list string) (People, error) {
	var people People
	for range maxPages {
		start := len(people.All)
		path := fmt.Sprintf("/company/%s/%s?items_per_page=%d&start_index=%d", url.PathEscape(number), list, peoplePerPage, start)
		p, reply, err := cached(ctx, c.service, path, func() (Reply, error) { return c.call(ctx, path, nil) },
			func(reply Reply) (page, error) { return c.readPage(reply, start) })
		if err != nil {
			return People{}, err
		}
		people.All, people.Replies = append(people.All, p.Items...), append(people.Replies, reply)
		if p.Total != nil {
			people.Partial = len(people.All) < *p.Total
		}
		if !people.Partial || len(p.Items) == 0 {
			break
		}
	}
	return people, nil
}

func (c *CompaniesHouse) readPage(reply Reply, start int) (p page, err error) {
	switch reply.Status {
	case http.StatusOK:
	case http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable: // nothing was ever filed, or nothing this far in
		return p, nil
	default:
		return p, c.refused(reply.Status)
	}
	if err := json.Unmarshal(reply.Body, &p); err != nil || p.Total == nil || len(p.Items) > 0 && p.Start != start {
		return p, c.garbled("this page of the company's people")
	}
	return p, nil
}
