package projections

import (
	"context"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

var kpiTables []string

type tally struct{}

func (u *update) measure(context.Context, *eventstore.Record, domain.Event) error { return nil }

func (u *update) writeTally() {}
