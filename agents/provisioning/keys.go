package provisioning

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// keyFor returns the key of a part of the onboarding, such as one user's account.
func (j *job) keyFor(part string) string { return j.key + "-" + shortHash(j.key+"\x00"+part) }

// shortHash has no digits, so that it can never be masked as a card number.
func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	var letters []byte
	for _, b := range sum[:8] {
		letters = append(letters, 'a'+b>>4, 'a'+b&0xf)
	}
	return string(letters)
}

// basis describes the subject as the application now has it.
func (w *work) basis(s *subject) onboarding.Basis {
	b := onboarding.Basis{Corrections: w.corrections}
	if w.system.api != nil {
		var details strings.Builder
		for _, name := range w.system.api.details() {
			fmt.Fprintf(&details, "%s=%q\n", name, facts[name](s))
		}
		b.Digest = shortHash(details.String())
	}
	return b
}

// inDoubt reports whether an attempt that never reported may have applied a version of the application that is
// neither the recorded one nor the present one.
func (j *job) inDoubt(recorded onboarding.Basis) bool { return j.corrections > recorded.Corrections+1 }
