package dynamodb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"reflect"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/sleep"
	"github.com/usher-onboarding/usher/projections"
)

const (
	// pace is how long changes gather, so an agent's item is written at most four times a second.
	pace = 250 * time.Millisecond
	// mendEvery is how often the whole table is read back and compared.
	mendEvery     = 5 * time.Second
	errorPause    = time.Second
	createTimeout = time.Minute
)

// Run keeps the table equal to the views until the context ends. It creates a table that is missing, and within
// seconds mends one that was emptied, edited, or left from another log. The views must be running too.
func (r *Registry) Run(ctx context.Context, views *projections.Views, log *slog.Logger) {
	var known items
	var mended time.Time
	for failing := false; ; {
		var err error
		if time.Since(mended) < mendEvery && !failing {
			err = r.update(ctx, views, known)
		} else {
			known, _, err = r.mend(ctx, views)
			mended = time.Now()
		}
		if err != nil && !failing && ctx.Err() == nil {
			log.Error("the agent registry cannot be updated, and will be tried until it can", "error", err)
		}
		pause := pace
		if failing = err != nil; failing {
			pause = errorPause
		}
		if !sleep.For(ctx, pause) {
			return
		}
	}
}

// Rebuild brings the views to the log's end and makes the table equal to them, whatever it held. It never empties the
// table, so servers may go on dispatching from it.
func (r *Registry) Rebuild(ctx context.Context, views *projections.Views) error {
	const attempts = 10
	for range attempts {
		if err := views.CatchUp(ctx, nil); err != nil {
			return err
		}
		if _, current, err := r.mend(ctx, views); err != nil || current {
			return err
		}
	}
	return errors.New("the views keep falling behind the log: rebuild the registry when the server is less busy")
}

// update writes the agents that differ from what the table is known to hold.
func (r *Registry) update(ctx context.Context, views *projections.Views, known items) error {
	snapshot, err := views.AgentSnapshot(ctx)
	if err != nil {
		return fmt.Errorf("read the agents' view: %w", err)
	}
	return r.write(ctx, snapshot, known, false)
}

// mend reads the table and then the views. In that order, a current snapshot is at least as new as every item that
// came from this log. So an item with a later position is from another log, or from before a restore, and may be
// replaced although its position says otherwise.
func (r *Registry) mend(ctx context.Context, views *projections.Views) (known items, current bool, err error) {
	known, err = r.scan(ctx)
	if is[*types.ResourceNotFoundException](err) {
		known, err = items{}, r.create(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	snapshot, err := views.AgentSnapshot(ctx)
	if err != nil {
		return nil, false, fmt.Errorf("read the agents' view: %w", err)
	}
	if snapshot.Current {
		strays := maps.Clone(known)
		for _, agent := range snapshot.Agents {
			delete(strays, agent.ID)
		}
		for id, stray := range strays {
			if err := r.remove(ctx, stray); err != nil {
				return nil, false, err
			}
			delete(known, id)
		}
	}
	return known, snapshot.Current, r.write(ctx, snapshot, known, snapshot.Current)
}

// write stores the agents that changed, and keeps known up to date. With overrule, the snapshot counts for more than
// the positions in known.
func (r *Registry) write(ctx context.Context, snapshot projections.AgentSnapshot, known items, overrule bool) error {
	for _, agent := range snapshot.Agents {
		next, old := item{agent, snapshot.Position}, known[agent.ID]
		same := reflect.DeepEqual(old.RegisteredAgent, agent)
		if same && old.position <= next.position || !overrule && old.position >= next.position {
			continue
		}
		switch err := r.put(ctx, next, old); {
		case err == nil:
			known[agent.ID] = next
		case is[*types.ConditionalCheckFailedException](err):
			// Another replica was first. What it wrote is not known, so the next position is written in any case.
			known[agent.ID] = item{position: next.position}
		default:
			return r.explain(err, "dynamodb:PutItem")
		}
	}
	return nil
}

// unchanged holds while an item is still the one that was read at position :seen.
const unchanged = "attribute_not_exists(" + positionAttribute + ") OR " + positionAttribute + " = :seen"

// put replaces an item from an earlier position, or the very one that was read. A repeated or stale write is neither.
func (r *Registry) put(ctx context.Context, next, seen item) error {
	ctx, cancel := context.WithTimeout(ctx, cloud.CallTimeout)
	defer cancel()
	_, err := r.client.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: &r.table, Item: next.attributes(),
		ConditionExpression:       new(unchanged + " OR " + positionAttribute + " < :next"),
		ExpressionAttributeValues: attributes{":seen": text(seen.position), ":next": text(next.position)},
	})
	return err
}

func (r *Registry) remove(ctx context.Context, seen item) error {
	ctx, cancel := context.WithTimeout(ctx, cloud.CallTimeout)
	defer cancel()
	_, err := r.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{
		TableName: &r.table, Key: attributes{keyAttribute: text(seen.ID)},
		ConditionExpression: new(unchanged), ExpressionAttributeValues: attributes{":seen": text(seen.position)},
	})
	if is[*types.ConditionalCheckFailedException](err) {
		return nil
	}
	return r.explain(err, "dynamodb:DeleteItem")
}
