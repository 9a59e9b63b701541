package console

import (
	"net/http"

	"github.com/usher-onboarding/usher/internal/access"
)

// Route is one page or action, with the permission that it asks of its caller.
type Route struct {
	Method string
	// Path has {id} where an id goes.
	Path  string
	Needs access.Permission
	// Open routes need no caller, and Files says that an action takes uploads.
	Open, Files bool

	serve func(*visit) error
	// back shows the page of an action's form, to those who may see that page.
	back      func(*visit) error
	backNeeds access.Permission
	// beneathPage says that an action's path is one step longer than its page's.
	beneathPage bool
}

func page(path string, needs access.Permission, serve func(*visit) error) Route {
	return Route{Method: http.MethodGet, Path: Root + path, Needs: needs, serve: serve}
}

// action returns the route of a form on this page.
func (p Route) action(suffix string, needs access.Permission, serve func(*visit) error) Route {
	return Route{Method: http.MethodPost, Path: p.Path + suffix, Needs: needs, serve: serve, back: p.serve, backNeeds: p.Needs, beneathPage: suffix != ""}
}

func (p Route) withFiles() Route {
	p.Files = true
	return p
}

// Routes lists all that the console serves.
func Routes() []Route {
	var (
		desk       = page("/reviews", access.Read, (*visit).desk)
		review     = page("/reviews/{id}", access.Read, (*visit).review)
		list       = page("/onboardings", access.Read, (*visit).onboardings)
		onboarding = page("/onboardings/{id}", access.Read, (*visit).onboarding)
		correction = page("/onboardings/{id}/correct", access.Decide, (*visit).correctionForm)
		client     = page("/clients/{id}", access.Read, (*visit).client)
		erasure    = page("/erasure/{id}", access.Administer, (*visit).erasure)
		apply      = page("/new", access.Submit, (*visit).applicationForm)
		importing  = page("/import", access.Submit, (*visit).importForm)
		uploading  = page("/upload", access.Submit, (*visit).uploadForm)
		inbox      = page("/inbox/{id}", access.Read, (*visit).inboxItem)
		deadLetter = page("/dead-letters/{id}", access.Read, (*visit).deadLetter)
	)
	return []Route{
		{Method: http.MethodGet, Path: Root + "/sign-in", Open: true, serve: (*visit).signIn},
		{Method: http.MethodGet, Path: Root + "/assets/{name}", Open: true, serve: (*visit).asset},

		page("", access.Follow, (*visit).overview),
		page("/kpis", access.Follow, (*visit).kpis),
		page("/agents", access.Follow, (*visit).agents),

		desk,
		desk.action("", access.Decide, (*visit).actInBulk),
		review,
		review.action("/decide", access.Decide, (*visit).decide),
		review.action("/assign", access.Decide, (*visit).assign),
		page("/reviews/{id}/draft", access.Decide, (*visit).draft), // it can hold the client's own link
		inbox,
		inbox.action("/join", access.Decide, (*visit).joinItem),
		inbox.action("/start", access.Decide, (*visit).startFromItem),
		inbox.action("/close", access.Decide, (*visit).closeItem),
		page("/inbox/{id}/file", access.Read, (*visit).inboxOriginal),

		list,
		list.action("", access.Decide, (*visit).cancelInBulk),
		onboarding,
		onboarding.action("/cancel", access.Decide, (*visit).cancel),
		onboarding.action("/kickoff", access.Decide, (*visit).moveKickoff),
		onboarding.action("/documents", access.Decide, (*visit).attach).withFiles(),
		correction,
		correction.action("", access.Decide, (*visit).correct),
		page("/onboardings/{id}/link", access.Decide, (*visit).clientLink),
		page("/onboardings/{id}/timeline", access.Read, (*visit).timeline),
		page("/onboardings/{id}/state", access.Read, (*visit).stateAt),
		page("/onboardings/{id}/replies/{file}", access.Read, (*visit).registryReply),
		page("/onboardings/{id}/evidence", access.Audit, (*visit).evidence),

		page("/clients", access.Read, (*visit).clients),
		client,
		client.action("/notes", access.Decide, (*visit).addNote),
		erasure,
		erasure.action("/hold", access.Administer, (*visit).placeHold),
		erasure.action("/release", access.Administer, (*visit).releaseHold),
		erasure.action("/erase", access.Administer, (*visit).erase),

		page("/documents", access.Read, (*visit).documents),
		page("/documents/{id}", access.Read, (*visit).document),
		page("/documents/{id}/view", access.Read, (*visit).viewOriginal),
		page("/documents/{id}/file", access.Read, (*visit).downloadOriginal),

		apply,
		apply.action("", access.Submit, (*visit).apply).withFiles(),
		importing,
		importing.action("", access.Submit, (*visit).importFile).withFiles(),
		uploading,
		uploading.action("", access.Submit, (*visit).uploadDocuments).withFiles(),

		page("/dead-letters", access.Read, (*visit).deadLetters),
		deadLetter,
		deadLetter.action("/retry", access.Decide, (*visit).resend),
		page("/audit", access.Audit, (*visit).audit),
		page("/audit/export", access.Audit, (*visit).exportAudit),
	}
}
