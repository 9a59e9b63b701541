package communications

import (
	"errors"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// kind is one sort of mail.
type kind struct {
	// name is that of its template and its draft.
	name string
	// occasion tells apart the mails of this kind in one workflow. It fails if there is no cause for one.
	occasion func(onboarding.State) (string, error)
	delta    func(*record) delta
}

var welcome = kind{
	name:     "welcome",
	occasion: func(onboarding.State) (string, error) { return "", nil },
	delta:    func(r *record) delta { return delta{section{Welcome: r}} },
}

var infoRequest = kind{
	name: "information-request",
	occasion: func(state onboarding.State) (string, error) {
		if strings.TrimSpace(state.Question) == "" {
			return "", errors.New("there is no question to send: request information again, with the question as the reason")
		}
		var asked time.Time
		for _, d := range state.Decisions {
			if d.Decision == "request_info" && d.At.After(asked) {
				asked = d.At
			}
		}
		return asked.UTC().Format(time.RFC3339Nano) + "\x00" + state.Question, nil
	},
	delta: func(r *record) delta { return delta{section{InfoRequest: r}} },
}

// delta mirrors the part of onboarding.State that this role writes.
type delta struct {
	Communications section `json:"communications"`
}

type section struct {
	Welcome     *record `json:"welcome,omitzero"`
	InfoRequest *record `json:"info_request,omitzero"`
}

// record is an onboarding.Mail as a merge patch. It always states by_hand, or a mail that the server took would
// inherit the flag from an earlier one that a person sent.
type record struct {
	onboarding.Mail
	ByHand bool `json:"by_hand"`
}
