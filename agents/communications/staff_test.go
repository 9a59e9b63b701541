package communications

import (
	"net/mail"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStaffMailKeepsOneMessageIDForEachKey(t *testing.T) {
	r := newRig(t)
	staff, err := NewStaffMail(r.config)
	require.NoError(t, err)
	for _, key := range []string{"a", "a", "b"} {
		require.NoError(t, staff.Send(t.Context(), mail.Address{Address: london.Email}, key, "A review waits", "Please look."))
	}
	got := r.box.Mail()
	require.Len(t, got, 3)
	assert.Equal(t, []string{"team@vendor.example", london.Email, "A review waits"}, []string{got[0].From, got[0].To, got[0].Subject})
	assert.Contains(t, got[0].Text, "Please look.")
	assert.Regexp(t, `^<notice\.\w{12}@vendor\.example>$`, got[0].MessageID)
	assert.Equal(t, got[0].MessageID, got[1].MessageID)
	assert.NotEqual(t, got[0].MessageID, got[2].MessageID)

	_, err = NewStaffMail(Config{})
	assert.ErrorContains(t, err, "communications.smtp.host")
}
