package domain_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	. "github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestTheClientIsRemindedWhileTheWaitLasts(t *testing.T) {
	asked := func() *story { return withHit(t).decides("review", RequestInfo).completes("request_info") }
	asked().passes(3*day - time.Second).then().
		passes(time.Second).then("request request_info.2.reminder_1 of request_info: reminder_due").
		deadLetters("request_info.2.reminder_1").then().is(WaitingForClient).
		passes(4 * day).then("request request_info.3.reminder_2 of request_info: reminder_due").completes("request_info.3.reminder_2").
		passes(6 * day).then()

	// After an outage there is one reminder, or none if the wait is over.
	asked().passes(8 * day).then("request request_info.2.reminder_1 of request_info: reminder_due")
	asked().passes(14*day).then("withdraw review.2", "request review.3 of a person: client_silent, sanctions_hit")

	s := asked().passes(3 * day).amends(Amendment{By: "client", Reason: onboarding.AmendedByClient})
	assert.Contains(t, s.decisions, "withdraw request_info.2.reminder_1")
	assert.NotContains(t, s.passes(5*day).decisions, "request request_info.3.reminder_2 of request_info: reminder_due")
}
