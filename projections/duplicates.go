package projections

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/projections/internal/identity"
)

const (
	// maxPerKey bounds the clients that are compared for one key, the latest first. A key that more have, such as an
	// accountant's domain, says little.
	maxPerKey     = 50
	maxDuplicates = 10
	maxLinkDepth  = 20
	// rejectedBefore is added to the reasons when the other client's onboarding was rejected.
	rejectedBefore = "rejected_before"
)

// Duplicates returns the clients that came before this one in the log and may be the same company, likeliest first.
// After a correction, those that came before the correction count too. A cancelled client does not count, and a
// linked one stands for the client that it was linked to. It waits for the views to reach the log's end.
func (v *Views) Duplicates(ctx context.Context, client domain.ClientID, application onboarding.Application) ([]onboarding.Duplicate, error) {
	if err := v.current(ctx); err != nil {
		return nil, err
	}
	own, err := v.clientRow(ctx, client)
	if err != nil {
		return nil, err
	}
	self := identity.Of(application)
	candidates, err := v.candidates(ctx, own.corrected, self.Keys())
	if err != nil {
		return nil, err
	}
	if candidates = slices.DeleteFunc(candidates, func(other clientRow) bool { return !own.comparesWith(other) }); len(candidates) == 0 {
		return nil, nil
	}
	ownMaster, err := v.master(ctx, own)
	if err != nil {
		return nil, err
	}
	var found []onboarding.Duplicate
	for _, other := range candidates {
		reasons := self.Match(identity.Of(other.details.Application))
		if len(reasons) == 0 {
			continue
		}
		if other, err = v.master(ctx, other); err != nil {
			return nil, err
		}
		if other.stopped == domain.Rejected {
			reasons = append(reasons, rejectedBefore)
		}
		if other.id != ownMaster.id {
			found = append(found, onboarding.Duplicate{Client: other.id, Reasons: reasons})
		}
	}
	return likeliest(found), nil
}

// comparesWith leaves out a later client that has cited this one, since a person has been shown that pair.
func (c clientRow) comparesWith(other clientRow) bool {
	return other.id != c.id && other.stopped != domain.Cancelled && (other.position < c.position ||
		!slices.ContainsFunc(other.details.Duplicates, func(d onboarding.Duplicate) bool { return d.Client == c.id }))
}

// likeliest keeps the best of what was found for each client.
func likeliest(found []onboarding.Duplicate) (best []onboarding.Duplicate) {
	slices.SortStableFunc(found, func(a, b onboarding.Duplicate) int {
		return cmp.Or(cmp.Compare(identity.Strength(a.Reasons[0]), identity.Strength(b.Reasons[0])), len(b.Reasons)-len(a.Reasons))
	})
	for _, d := range found {
		if len(best) < maxDuplicates && !slices.ContainsFunc(best, func(known onboarding.Duplicate) bool { return known.Client == d.Client }) {
			best = append(best, d)
		}
	}
	return best
}

// candidates returns the clients before a position that have any of the keys, oldest first.
func (v *Views) candidates(ctx context.Context, before string, keys []string) ([]clientRow, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	args, each := []any{before}, make([]string, len(keys))
	for i, key := range keys {
		args = append(args, storedKey(key))
		each[i] = fmt.Sprintf("SELECT client_id FROM (SELECT client_id FROM client_keys WHERE key = $%d AND position < $1 ORDER BY position DESC LIMIT %d) k", i+2, maxPerKey)
	}
	return sqldb.Read(ctx, v.db, scanClient, selectClients+" WHERE "+v.among("id", strings.Join(each, " UNION ALL "))+" ORDER BY position", args...)
}

// master follows a client's links to the last client that has not been cancelled.
func (v *Views) master(ctx context.Context, c clientRow) (master clientRow, err error) {
	master = c
	for i := 0; c.mergedInto != "" && i < maxLinkDepth; i++ {
		if c, err = v.clientRow(ctx, c.mergedInto); err != nil {
			return master, err
		}
		if c.stopped != domain.Cancelled {
			master = c
		}
	}
	return master, nil
}

// OnboardingsOfSender returns the first onboardings, oldest first, whose contact or users now have an address, in any
// letter case. It leaves out follow-ups and clients that are records only, and it does not lag.
func (v *Views) OnboardingsOfSender(ctx context.Context, email string) ([]OnboardingSummary, error) {
	if err := v.current(ctx); err != nil || strings.TrimSpace(email) == "" {
		return nil, err
	}
	first := "SELECT workflow_id FROM clients WHERE " + v.among("id", "SELECT client_id FROM client_keys WHERE key = $2")
	return sqldb.Read(ctx, v.db, onboardings.scan, onboardings.from+" WHERE playbook = $1 AND "+v.among("id", first)+" ORDER BY id",
		onboarding.Name, storedKey(addressKey(email)))
}
