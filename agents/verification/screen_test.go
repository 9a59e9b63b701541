package verification_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestEverySkillScreensAndRemembersClearedHits(t *testing.T) {
	listed := everything(90000001)
	listed.Contact.Name = "Listed Exampleperson"
	for _, skill := range []string{onboarding.CanVerify, onboarding.CanVerifyOffline, onboarding.CanScreen} {
		w := newWorld(t)
		w.config.Sanctions.Sandbox = true
		role, task := w.role(t), taskFor(t, listed)
		clean := run(t, role, skill, taskFor(t, everything(90000001))) // whose task has no memory to ask
		assert.Equal(t, onboarding.ScreeningClear, clean.Sanctions.Outcome)
		assert.Equal(t, skill == onboarding.CanScreen, len(w.called("")) == 0)

		var remembered memory.Answer
		var forgetful error
		task.Memory = func(_ context.Context, q memory.Question) (memory.Answer, error) {
			assert.True(t, q.ClearedHits)
			return remembered, forgetful
		}
		hit := run(t, role, skill, task)
		assert.Equal(t, []string{"sanctions_hit"}, hit.Flags)
		assert.Equal(t, "contradicted confirmed", outcomes(hit.Result, "sanctions"))
		require.Len(t, hit.Sanctions.Hits, 1)

		remembered.ClearedHits = []string{hit.Sanctions.Hits[0].Key}
		cleared := run(t, role, skill, task)
		assert.Equal(t, onboarding.ScreeningCleared, cleared.Sanctions.Outcome)
		assert.Empty(t, cleared.Flags)

		forgetful = errors.New("memory is away")
		_, err := role.Skills[skill](t.Context(), task)
		assert.Equal(t, forgetful, err)

		if skill == onboarding.CanScreen {
			assert.NotContains(t, string(domain.State(hit.Delta).Apply(domain.State(clean.Delta))), "Exampleperson", "a hit that has gone is not left behind")
		}
	}
}
