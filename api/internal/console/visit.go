package console

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

const pageRows = 50

// visit is one request. Templates use its exported members.
type visit struct {
	*console
	w     http.ResponseWriter
	r     *http.Request
	ctx   context.Context
	query url.Values
	form  url.Values
	files []commands.Upload

	Caller access.Caller
	// Complaint is set while a form's page is shown again after its action failed.
	Complaint *complaint
}

func (v *visit) id() string                  { return v.r.PathValue("id") }
func (v *visit) workflow() domain.WorkflowID { return domain.WorkflowID(v.id()) }

func (v *visit) MayAdminister() bool { return v.Caller.May(access.Administer) }
func (v *visit) MaySubmit() bool     { return v.Caller.May(access.Submit) }
func (v *visit) MayFollow() bool     { return v.Caller.May(access.Follow) }
func (v *visit) MayRead() bool       { return v.Caller.May(access.Read) }
func (v *visit) MayDecide() bool     { return v.Caller.May(access.Decide) }
func (v *visit) MayAudit() bool      { return v.Caller.May(access.Audit) }

// Query returns a parameter of the address.
func (v *visit) Query(name string) string { return strings.TrimSpace(v.query.Get(name)) }

// With returns the page's address with one parameter changed, from the first page of its list.
func (v *visit) With(name, value string) string { return v.r.URL.Path + v.QueryWith(name, value) }

// QueryWith is With, without the path.
func (v *visit) QueryWith(name, value string) string {
	q := maps.Clone(v.query)
	for _, passing := range []string{"after", "done", "n"} {
		q.Del(passing)
	}
	q.Set(name, value)
	maps.DeleteFunc(q, func(_ string, values []string) bool { return values[0] == "" })
	return strings.TrimSuffix("?"+q.Encode(), "?")
}

func (v *visit) paging() projections.Paging {
	return projections.Paging{After: v.Query("after"), Limit: pageRows}
}

// shortPaging is for the lists in which a row is long, or costs the reading of a case.
func (v *visit) shortPaging() projections.Paging {
	return projections.Paging{After: v.Query("after"), Limit: pageRows / 2}
}

func (v *visit) find() projections.Find {
	return projections.Find{Text: v.Query("q"), Status: domain.Status(v.Query("status"))}
}

// Narrowed reports whether the address asks for less than the whole of a list.
func (v *visit) Narrowed() bool { return v.QueryWith("after", "") != "" || v.Query("after") != "" }

type searchBox struct {
	Visit  *visit
	Prompt string
}

// Search returns the box that searches the page's list.
func (v *visit) Search(prompt string) searchBox { return searchBox{v, prompt} }

// pager holds the links beneath a list.
type pager struct{ First, Next string }

// Pager takes the cursor of the next page.
func (v *visit) Pager(next string) (p pager) {
	if v.Query("after") != "" {
		p.First = v.With("after", "")
	}
	if next != "" {
		p.Next = v.With("after", next)
	}
	return p
}

// link is one of a row of tabs or filters, or an entry of the menu.
type link struct {
	Label, Href, Icon string
	Current           bool
}

// Choices returns the links that set a parameter, given each value and then its label.
func (v *visit) Choices(name string, pairs ...string) (links []link) {
	for i := 0; i < len(pairs); i += 2 {
		links = append(links, link{Label: pairs[i+1], Href: v.With(name, pairs[i]), Current: v.Query(name) == pairs[i]})
	}
	return links
}

// Reloads reports whether asking for the same address again gives the same page, brought up to date.
func (v *visit) Reloads() bool { return v.r.Method == http.MethodGet }

// redirect refuses while there is a complaint to show, which would be lost on the way.
func (v *visit) redirect(to string) error {
	if v.Complaint != nil {
		return v.Complaint
	}
	http.Redirect(v.w, v.r, to, http.StatusSeeOther)
	return nil
}

// done leads to a page that says what has been done. The address holds a key of notices, and never the words.
func (v *visit) done(to, notice string) error { return v.doneTo(to, notice, 1) }

func (v *visit) doneTo(to, notice string, count int) error {
	q := url.Values{"done": {notice}}
	if count != 1 {
		q.Set("n", strconv.Itoa(count))
	}
	if strings.Contains(to, "?") {
		return v.redirect(to + "&" + q.Encode())
	}
	return v.redirect(to + "?" + q.Encode())
}

// Notice says what the action that led to this page has done.
func (v *visit) Notice() string {
	count, err := strconv.Atoi(v.Query("n"))
	if err != nil {
		count = 1
	}
	return strings.NewReplacer("{cases}", plural(count, "case"), "{files}", plural(count, "file")).Replace(notices[v.Query("done")])
}

func pathOf[ID ~string](section string, id ID) string {
	return Root + "/" + section + "/" + url.PathEscape(string(id))
}
