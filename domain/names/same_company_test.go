package names_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-onboarding/usher/domain/names"
)

func TestSameCompany(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true: {
			{"Sample 90000001 Ltd", "SAMPLE 90000001 LIMITED"},
			{"Sample™", "Sample Ltd."},
			{"Sample P.L.C.", "Sample Public Limited Company"},
			{"O'Neil & Co. Ltd", "ONEIL AND COMPANY LIMITED"},
			{"Café Søren Straße", "CAFE SOREN STRASSE"},
			{"The A.B.C. Co-operative Ltd", "ABC COOPERATIVE LIMITED (THE)"},
			{"Ｓａｍｐｌｅ (U.K.) LLP", "Sample UK Limited Liability Partnership"},
			{"Limited", "Limited Ltd"},
		},
		false: {
			{"Sample 90000001 Ltd", "Sample 90000002 Ltd"},
			{"Sample 1 23 Ltd", "Sample 12 3 Ltd"},
			{"Sample Ltd", "Sample Holdings Ltd"},
			{"Sample Ltd", "Sample (UK) Ltd"},
			{"Sample Ltd", "Samples Ltd"},
			{"Sample Ltd", "Sample PLC"},
			{"Sample Inc", "Sample Ltd"},
			{"Sample Ltd", "Sаmple Ltd"}, // a Cyrillic letter
			{"バス", "ハス"},
			{"Ltd", "Limited"},
			{"", ""},
			{"?", "!"},
		},
	} {
		for _, p := range pairs {
			assert.Equal(t, want, names.SameCompany(p[0], p[1]), p)
			assert.Equal(t, want, names.SameCompany(p[1], p[0]), p)
		}
	}
}
