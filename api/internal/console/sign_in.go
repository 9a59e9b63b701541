package console

import (
	"net/http"
	"net/url"

	"github.com/usher-onboarding/usher/api/internal/pages"
)

// signInFailures holds the codes with which a browser is sent to the sign-in page.
var signInFailures = map[string]string{
	"bad_token":   "That token is not valid. It may have been mistyped or revoked.",
	"bad_link":    "That link has been used, or has expired. Ask for a new one.",
	"oidc_failed": "Single sign-on did not finish. Try again.",
	"no_role":     "That account has no role in the console. Ask an admin for one.",
	"signed_out":  "You had been signed out, so what you sent was not recorded. Sign in, and send it again.",
	"unavailable": "Signing in is not possible just now. Try again in a moment.",
}

func (v *visit) signIn() error {
	if v.Caller.Role != "" && v.Query("error") == "" {
		return v.redirect(pages.ConsolePage(v.Query("next")))
	}
	return v.show("sign-in", "Sign in", signInFailures[v.Query("error")])
}

// askToSignIn leads back afterwards to the page that was asked for, or to the one whose form was sent.
func (v *visit) askToSignIn() error {
	query, next := url.Values{}, v.r.URL.RequestURI()
	if v.r.Method == http.MethodPost {
		query.Set("error", "signed_out")
		next = Root
		if from, err := url.Parse(v.r.Referer()); err == nil {
			next = pages.ConsolePage(from.RequestURI())
		}
	}
	if next != Root {
		query.Set("next", next)
	}
	return v.redirect((&url.URL{Path: Root + "/sign-in", RawQuery: query.Encode()}).String())
}
