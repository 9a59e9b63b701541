package domain_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/usher-onboarding/usher/domain"
)

func TestConditions(t *testing.T) {
	state := State(`{"c":{"country":"US","seats":"60","paid":true,"none":null}}`)
	for condition, want := range map[string]bool{
		`{"path":"c.country","equals":"us"}`: true, `{"path":"c.country","in":["GB","IE"]}`: false, `{"path":"c.paid","equals":"true"}`: true,
		`{"path":"c.seats","above":50,"below":61}`: true, `{"path":"c.seats","above":60}`: false, `{"path":"c.country","below":1}`: false,
		`{"path":"c.x.y","equals":""}`: false, `{"path":"c.none","exists":false}`: true, `{"not":{"path":"c.x","above":0}}`: true,
		`{"any":[{"path":"c.x","exists":true},{"path":"c","exists":true}]}`: true,
		`{"all":[{"path":"c.x","exists":true},{"path":"c","exists":true}]}`: false,
	} {
		var c Condition
		require.NoError(t, json.Unmarshal([]byte(condition), &c))
		assert.Equal(t, want, c.Holds(state), condition)
	}
}
