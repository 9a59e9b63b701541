package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/api/internal/pages"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
)

// Portal is the client's side.
type Portal struct {
	// Name heads its pages.
	Name string
	// Form opens the application form to anyone. PerAddress and Total bound the applications that it takes in an hour.
	Form              bool
	PerAddress, Total int
	// TrustedProxies are those whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
}

const (
	// maxAnswerBytes bounds what a client sends at once. Answers have a room of their own in memory, so that no holder
	// of a link can keep the API's uploads waiting.
	maxAnswerBytes = 25 << 20
	answerRoom     = 8 * maxAnswerBytes
	// answerTimeout lets a slow phone send the largest answer, and nobody hold its room for good.
	answerTimeout = 15 * time.Minute
)

type clientLink struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (s *server) portalRoutes() {
	route(s, get("/v1/onboardings/{id}/link", "get-client-link", "Make a link on which the client sees what is missing, and sends it"), s.getClientLink)
	room := semaphore.NewWeighted(answerRoom)
	s.router.Get(commands.ClientPages+"*", func(w http.ResponseWriter, r *http.Request) {
		s.clientPage(w, r, http.StatusOK, pages.Client{Sent: r.URL.Query().Has("sent")})
	})
	s.router.Post(commands.ClientPages+"*", func(w http.ResponseWriter, r *http.Request) { s.takeAnswer(w, r, room) })
	if s.Portal.Form {
		s.applyRoutes()
	}
}

// linkOf leaves out the punctuation that a mail program or a chat takes for the end of an address.
func linkOf(r *http.Request) string { return strings.TrimRight(chi.URLParam(r, "*"), "/.,;:!)]") }

func (s *server) getClientLink(ctx context.Context, in *command) (*reply[clientLink], error) {
	link, err := s.Commands.ClientLink(ctx, domain.WorkflowID(in.ID))

	return answer(clientLink{URL: pages.Origin(in.HTTP(), s.SignIn.PublicURL) + link.Path, ExpiresAt: link.Until}, err)
}

func (s *server) clientPage(w http.ResponseWriter, r *http.Request, status int, page pages.Client) {
	var err error
	if page.Needs, page.Until, err = s.Commands.ClientNeeds(r.Context(), linkOf(r)); err != nil {
		s.refuseLink(w, r, err)
		return
	}
	page.Brand, page.Action, page.MaxMB = s.Portal.Name, r.URL.Path, maxAnswerBytes>>20
	page.Write(w, status)
}

// refuseLink says the same of a wrong link, an old one, and one whose onboarding has ended, in whichever way.
func (s *server) refuseLink(w http.ResponseWriter, r *http.Request, err error) {
	if !errors.Is(err, commands.ErrLinkGone) {
		s.unavailablePage(w, r, err)
		return
	}
	page := pages.Notice{
		Brand: s.Portal.Name, Title: "This link is no longer active",
		Text: "It may have expired, or we may need nothing more from you. If you still have something to send, please reply to our last mail.",
	}
	if r.Method == http.MethodGet && r.URL.Query().Has("sent") { // their answer may have been all that was lacking
		page.Title, page.Text = "Thank you", "We will be in touch by mail. This link is no longer active."
	}
	page.Write(w, http.StatusNotFound)
}

func (s *server) takeAnswer(w http.ResponseWriter, r *http.Request, room *semaphore.Weighted) {
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	cmd := commands.AnswerAsClient{Link: linkOf(r)}
	if _, _, err := s.Commands.ClientNeeds(ctx, cmd.Link); err != nil {
		s.refuseLink(w, r, err)
		return
	}
	size := int64(maxAnswerBytes)
	if r.ContentLength >= 0 {
		size = min(size, r.ContentLength)
	}
	if err := room.Acquire(ctx, size); err != nil {
		s.unavailablePage(w, r, err)
		return
	}
	defer room.Release(size)
	err := readAnswer(ctx, w, r, &cmd)
	if err == nil {
		err = s.Commands.AnswerAsClient(ctx, cmd)
	}
	page := pages.Client{Answer: cmd.Text}
	switch refusal, refused := errors.AsType[*domain.Refusal](err); {
	case err == nil:
		http.Redirect(w, r, r.URL.Path+"?sent", http.StatusSeeOther)
	case refused && refusal.Field == "answer":
		page.AnswerError = refusal.Message
		s.clientPage(w, r, http.StatusUnprocessableEntity, page)
	case refused && refusal.Field != "":
		page.FilesError = refusal.Message
		s.clientPage(w, r, http.StatusUnprocessableEntity, page)
	case refused, errors.Is(err, commands.ErrLinkGone):
		s.refuseLink(w, r, commands.ErrLinkGone)
	default:
		s.Log.Error("a client's answer could not be taken", "error", err)
		page.Failure = "We could not take this just now. Please try again in a few minutes."
		s.clientPage(w, r, http.StatusServiceUnavailable, page)
	}
}

// bounded ends a body when its context does.
type bounded struct {
	io.Reader
	ctx context.Context
}

func (b bounded) Read(p []byte) (int, error) {
	if err := b.ctx.Err(); err != nil {
		return 0, err
	}
	return b.Reader.Read(p)
}

// readAnswer keeps the words even when the files are refused, so that the page can show them again.
func readAnswer(ctx context.Context, w http.ResponseWriter, r *http.Request, cmd *commands.AnswerAsClient) error {
	const formOverhead = 256 << 10
	refuse := func(field, format string, args ...any) error {
		return &domain.Refusal{Code: "bad_answer", Field: field, Message: fmt.Sprintf(format, args...)}
	}
	raw, body := request.RawOf(w, r), &io.LimitedReader{R: bounded{r.Body, ctx}, N: maxAnswerBytes + formOverhead}
	f, err := raw.ReadParts(body, "answer")
	cmd.Text, cmd.Documents = f.Fields.Get("answer"), f.Files
	switch {
	case body.N == 0:
		// A browser shows no reply until it has sent all of its request.
		raw.Discard(bounded{r.Body, ctx}, answerRoom)
		return refuse("documents", "These files are larger than %d MB together. Send fewer at a time, or smaller copies.", maxAnswerBytes>>20)
	case err != nil:
		return refuse("documents", "This did not arrive whole, or was too much at once. Please try again with fewer files.")
	case strings.TrimSpace(cmd.Text) == "" && len(f.Files) == 0:
		return refuse("answer", "Write an answer, or choose a file.")
	}
	for _, file := range f.Files {
		if len(file.Content) == 0 {
			return refuse("documents", "The file %.80q is empty. Choose another copy.", file.Name)
		}
	}
	return nil
}
