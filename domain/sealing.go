package domain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/message"
)

// sealMasked masks a delta and a text from outside, and adds to the flags if the delta held payment data.
func sealMasked(delta []byte, text string, flags []string) (Sealed, []string, error) {
	masked, payment, err := mask.JSON(delta)
	if err != nil {
		return Sealed{}, nil, fmt.Errorf("mask the state: %w", err)
	}
	state, err := NewState(masked)
	if payment {
		flags = append(slices.Clip(flags), ReasonPaymentData)
	}
	sealed := sealDelta(state)
	sealed.Text, _ = mask.Text(text)
	return sealed, distinct(flags), err
}

func sealDelta(delta State) Sealed {
	return Sealed{Delta: []byte(delta), Checksum: message.Checksum(delta)}
}

func sealText(text string) Sealed {
	masked, _ := mask.Text(strings.TrimSpace(text))
	return Sealed{Text: masked}
}
