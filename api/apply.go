package api

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/api/internal/flat"
	"github.com/usher-onboarding/usher/api/internal/pages"
	"github.com/usher-onboarding/usher/api/internal/quota"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	applyPath = "/apply"
	// maxApplyBytes holds the longest notes in any script, once they are percent-encoded.
	maxApplyBytes = 512 << 10
)

func (s *server) applyRoutes() {
	taken := &quota.Quota{PerAddress: s.Portal.PerAddress, Total: s.Portal.Total}
	s.router.Get(applyPath, func(w http.ResponseWriter, _ *http.Request) {
		pages.NewApply(s.Portal.Name, rand.Text()).Write(w, http.StatusOK)
	})
	s.router.Post(applyPath, func(w http.ResponseWriter, r *http.Request) { s.apply(w, r, taken) })
	s.router.Method(http.MethodGet, applyPath+"/", http.RedirectHandler(applyPath, http.StatusSeeOther))
	s.router.Get(applyPath+"/sent", func(w http.ResponseWriter, _ *http.Request) {
		pages.Notice{Brand: s.Portal.Name, Title: "Thank you", Text: "We have your application, and will be in touch by mail. You can close this page."}.Write(w, http.StatusOK)
	})
}

func (s *server) apply(w http.ResponseWriter, r *http.Request, taken *quota.Quota) {
	page := pages.NewApply(s.Portal.Name, rand.Text())
	body, err := request.RawOf(w, r).Read(maxApplyBytes)
	fields, fault := flat.Decode(body, r.Header.Get("Content-Type"))
	if err != nil || fault != nil {
		page.Failure = "This was too long, or did not arrive whole. Go back to shorten it, or fill the form in again."
		page.Write(w, http.StatusBadRequest)
		return
	}
	page.Fill(fields)
	a, ok := application(page)
	if !ok {
		page.Write(w, http.StatusUnprocessableEntity)
		return
	}
	// The same form with the same content is one application, and the same form put right is another.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", page.Copy, page.Values().Encode()))
	key := "form\n" + hex.EncodeToString(sum[:])
	if wait := taken.Take(quota.Sender(r, s.Portal.TrustedProxies), key, time.Now()); wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		page.Failure = "We have had too many applications just now, and yours has not been sent. Keep this page open, and send it again in an hour."
		page.Write(w, http.StatusTooManyRequests)
		return
	}
	if _, err := s.Commands.StartOnboarding(r.Context(), commands.StartOnboarding{Application: a, Untrusted: true, IdempotencyKey: key, By: onboarding.ByClient}); err != nil {
		s.Log.Error("an application from the form could not be taken", "error", err)
		page.Failure = "We could not take your application just now. Keep this page open, and send it again in a few minutes."
		page.Write(w, http.StatusServiceUnavailable)
		return
	}
	http.Redirect(w, r, applyPath+"/sent", http.StatusSeeOther)
}

// application reads the form's own fields and no others, and puts each problem beside its field.
func application(page *pages.Apply) (onboarding.Application, bool) {
	fields := page.Values()
	owners := fields.Get(pages.OwnersField)
	fields.Del(pages.OwnersField)
	a, problems := flat.Application(fields)
	for line := range strings.Lines(owners) {
		if name := strings.TrimSpace(line); name != "" {
			a.Owners = append(a.Owners, onboarding.Owner{Name: name})
		}
	}
	problems = append(problems, onboarding.Check(a)...)
	for _, p := range problems {
		field, _, _ := strings.Cut(p.Field, "[")
		page.Refuse(field, p.Message)
	}
	return a, len(problems) == 0
}
