package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"runtime/debug"
	"strings"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"
	"github.com/google/uuid"

	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/guard"
	"github.com/usher-onboarding/usher/internal/sleep"
)

const (
	// leaseShare is the part of a lease that the work may use. The rest is for the report to arrive.
	leaseShare     = 0.9
	maxDetailBytes = 4000
	publishPause   = 500 * time.Millisecond
)

// attempt runs a skill, and turns whatever happens into a report.
func (a *Agent) attempt(ctx context.Context, assignment message.Assignment) (report message.Report) {
	budget := NewBudget(message.Micros(assignment.BudgetUSD))
	defer func() {
		defer func() { report.CostUSD = message.USD(budget.SpentMicros()) }()
		if p := recover(); p != nil {
			// The panic's value may hold a client's data, so it goes into the sealed report and not into the log.
			a.cfg.Log.Error("a skill panicked", "task", assignment.TaskID, "stack", string(debug.Stack()))
			report = noResult(assignment, message.Failed, message.Failure{Code: "panic", Detail: fmt.Sprint(p)})
		}
	}()
	limited, cancel := context.WithTimeout(ctx, time.Duration(float64(time.Until(assignment.Lease.ExpiresAt))*leaseShare))
	defer cancel()
	result, err := a.cfg.Role.Skills[assignment.RequiredCapability](limited, Task{
		ID: assignment.TaskID, WorkflowID: assignment.ParentTaskID, Step: assignment.Step, Part: assignment.Part,
		Attempt: assignment.Lease.Attempt, Snapshot: assignment.State, InputSchema: assignment.InputSchema, Traceparent: assignment.Traceparent,
		Files: leasedFiles{a.cfg.Files, assignment.Holder()}, Memory: leasedMemory(a.cfg.Memory, assignment.Holder()), Budget: budget,
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return noResult(assignment, message.Declined, message.Failure{Code: "shutdown"})
	case err != nil:
		return failure(assignment, err)
	}
	report = assignment.Reply(message.Completed, time.Now().UTC())
	report.Confidence, report.Scores, report.Checks, report.Flags = result.Confidence, result.Scores, result.Checks, result.Flags
	if len(result.Delta) > 0 {
		report.State = result.Delta
	}
	if result.Manual != nil {
		report.Outcome, report.Manual = message.Manual, result.Manual
	}
	return report
}

// These two are the report schema's rule for a code.
var (
	codePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)
	longNumber  = regexp.MustCompile(`[0-9]{9}`)
)

func failure(assignment message.Assignment, err error) message.Report {
	if deferral, ok := errors.AsType[*guard.Deferral](err); ok {
		report := noResult(assignment, message.Deferred, message.Failure{Code: deferral.Code})
		if report.RetryAt = deferral.Until.UTC(); report.RetryAt.Before(report.Timestamp) {
			report.RetryAt = report.Timestamp
		}
		return report
	}
	f := message.Failure{Code: "error", Detail: err.Error()}
	if coded, ok := errors.AsType[*Error](err); ok {
		f.Code, f.Permanent = coded.Code, coded.Permanent
	} else if errors.Is(err, context.DeadlineExceeded) {
		f.Code = "timeout"
	}
	return noResult(assignment, message.Failed, f)
}

// noResult makes a report that meets the schema whatever the skill put into its error.
func noResult(assignment message.Assignment, outcome message.Outcome, f message.Failure) message.Report {
	if !codePattern.MatchString(f.Code) || longNumber.MatchString(f.Code) {
		f.Code = "error"
	}
	f.Detail, _ = mask.Text(f.Detail) // before the cut, which could leave most of a number unrecognised
	f.Detail = strings.ToValidUTF8(f.Detail[:min(len(f.Detail), maxDetailBytes)], "?")
	report := assignment.Reply(outcome, time.Now().UTC())
	report.Error = &f
	return report
}

func (a *Agent) report(ctx context.Context, assignment message.Assignment, report message.Report) {
	if a.cfg.Log.Enabled(ctx, slog.LevelDebug) {
		// The failure's detail stays out, since it can quote a client.
		a.cfg.Log.Debug("an attempt has ended", "task", assignment.TaskID, "attempt", assignment.Lease.Attempt, "outcome", report.Outcome,
			"code", cmp.Or(report.Error, &message.Failure{}).Code, "traceparent", assignment.Traceparent)
	}
	body, err := report.Encode()
	if err == nil && !plain(report) {
		// The control plane would refuse a report that breaks the schema, and the task would wait out its lease.
		_, err = message.DecodeReport(body)
	}
	if err != nil {
		failed := noResult(assignment, message.Failed, message.Failure{Code: "bad_result", Detail: err.Error()})
		failed.CostUSD = report.CostUSD
		body, err = failed.Encode()
	}
	if err != nil {
		a.cfg.Log.Error("a report could not be encoded", "task", assignment.TaskID)
		return
	}
	a.publish(ctx, body, assignment.Lease.ExpiresAt)
}

// plain tells the commonest kind of report, which meets the schema without the cost of reading it back.
func plain(r message.Report) bool {
	return r.Confidence >= 0 && r.Confidence <= 1 && r.State[0] == '{' && r.Manual == nil && len(r.Scores)+len(r.Checks)+len(r.Flags) == 0
}

// publish keeps trying for as long as the report can still count.
func (a *Agent) publish(ctx context.Context, body []byte, until time.Time) {
	for {
		err := a.cfg.Publisher.Publish(a.session.Reports, watermill.NewMessage(uuid.NewString(), body))
		if err == nil {
			return
		}
		if ctx.Err() != nil || time.Now().After(until) {
			a.cfg.Log.Error("a report could not be sent, so its task will run again", "error", err)
			return
		}
		sleep.For(ctx, publishPause)
	}
}
