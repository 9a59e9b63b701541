package mrzscan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/internal/mrz"
	"github.com/usher-onboarding/usher/agents/internal/mrzscan"
	"github.com/usher-onboarding/usher/agents/internal/raster"
	"github.com/usher-onboarding/usher/agents/internal/scantest"
)

func TestZonesAreReadAsPrinted(t *testing.T) {
	for name, c := range map[string]struct {
		lines   []string
		degrees float64
		failed  []string
	}{
		"a slanted card": {
			lines:   []string{"I<UTOD231458907<<<<<<<<<<<<<<<", "7408122F1204159UTO<<<<<<<<<<<6", "ERIKSSON<<ANNA<MARIA<<<<<<<<<<"},
			degrees: 3,
		},
		"a visa upside down": {
			lines:   []string{"V<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<", "L8988901C4XXX4009078F9612109<<<<<<<<"},
			degrees: 180,
		},
		"a passport with an altered date": {
			lines:  []string{"P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<", "L898902C36UTO7408122F3204159ZE184226B<<<<<10"},
			failed: []string{mrz.CheckExpiryDate, mrz.CheckComposite},
		},
	} {
		t.Run(name, func(t *testing.T) {
			page := raster.Stretch(scantest.Typed(t, 30, append([]string{"Specimen"}, c.lines...)...), 1.2, 1)
			zone, found := mrzscan.Find(raster.Rotate(page, c.degrees))
			require.True(t, found)
			assert.Equal(t, c.lines, zone.Lines)
			assert.Equal(t, c.degrees == 180, zone.UpsideDown)
			parsed, err := mrz.Parse(zone.Lines)
			require.NoError(t, err)
			assert.Equal(t, c.failed, parsed.Failed)
		})
	}
}

func TestOtherTypedLinesAreNoZone(t *testing.T) {
	for _, lines := range [][]string{
		{"SAMPLE0REFERENCE0123456789ABCDEFGHIJ", "SAMPLE0REFERENCE9876543210ABCDEFGHIJ"},
		{"<<<<<<<<< thank you, come again <<<<", "<<<<<<<<< open every day to ten <<<<"},
	} {
		zone, found := mrzscan.Find(scantest.Typed(t, 30, lines...))
		assert.False(t, found, zone.Lines)
	}
}
