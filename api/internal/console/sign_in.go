package console

// signInFailures holds the codes with which /auth/ sends a browser back.
var signInFailures = map[string]string{
	"bad_token":   "That token is not valid. It may have been mistyped or revoked.",
	"bad_link":    "That link has been used, or has expired. Ask for a new one.",
	"oidc_failed": "Single sign-on did not finish. Try again.",
	"no_role":     "That account has no role in the console. Ask an admin for one.",
	"unavailable": "Signing in is not possible just now. Try again in a moment.",
}

func (v *visit) signIn() error {
	if v.Caller.Role != "" && v.Query("error") == "" {
		return v.redirect(Root)
	}
	return v.show("sign-in", "Sign in", signInFailures[v.Query("error")])
}
