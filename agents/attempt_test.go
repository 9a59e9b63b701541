package agents_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
)

func giving(result agents.Result, err error) agents.Skill {
	return func(context.Context, agents.Task) (agents.Result, error) { return result, err }
}

func TestATaskGoesInAndAResultComesOut(t *testing.T) {
	var got agents.Task
	result := agents.Result{
		Delta: json.RawMessage(`{ "filed": "<yes>" }`), Confidence: 0.9, Scores: map[string]float64{"business": 0.5},
		Checks: []message.Check{{Name: "registry", Outcome: message.NotRun}}, Flags: []string{"odd"},
		Manual: &message.Instruction{Text: "File it."},
	}
	withAgent(t, func(_ context.Context, task agents.Task) (agents.Result, error) {
		got = task
		got.Files, got.Memory, got.Budget = nil, nil, nil
		return result, nil
	}, func(r *rig) {
		a := assignment("a")
		a.Part, a.Lease.Attempt, a.InputSchema = "first", 3, json.RawMessage(`{"required":["company"]}`)
		r.deliver(r.encode(a))
		report := r.expect("a manual")
		require.Equal(r, agents.Task{ID: "w1.a", WorkflowID: "w1", Step: "a", Part: "first", Attempt: 3, Snapshot: a.State, InputSchema: a.InputSchema}, got)
		require.Equal(r, a.Lease, report.Lease)
		require.Equal(r, agentID, report.SourceAgent)
		require.JSONEq(r, string(result.Delta), string(report.State))
		reported := agents.Result{
			Delta: result.Delta, Confidence: report.Confidence, Scores: report.Scores, Checks: report.Checks, Flags: report.Flags, Manual: report.Manual,
		}
		require.Equal(r, result, reported)
	})
}

func TestErrorsBecomeReports(t *testing.T) {
	cause := errors.New("no answer")
	for name, test := range map[string]struct {
		err  error
		want message.Failure
	}{
		"plain":               {cause, message.Failure{Code: "error", Detail: "no answer"}},
		"coded and wrapped":   {fmt.Errorf("ask: %w", agents.Fail("registry_down", cause)), message.Failure{Code: "registry_down", Detail: "ask: no answer"}},
		"permanent":           {agents.Permanent("locked", cause), message.Failure{Code: "locked", Detail: "no answer", Permanent: true}},
		"with no cause":       {agents.Permanent("locked", nil), message.Failure{Code: "locked", Detail: "locked", Permanent: true}},
		"a name as the code":  {agents.Permanent("Ada Okafor", cause), message.Failure{Code: "error", Detail: "no answer", Permanent: true}},
		"a number as a code":  {agents.Fail("account_123456789", cause), message.Failure{Code: "error", Detail: "no answer"}},
		"not UTF-8":           {errors.New("a\xffb"), message.Failure{Code: "error", Detail: "a?b"}},
		"cut within a letter": {errors.New("a" + strings.Repeat("é", 5000)), message.Failure{Code: "error", Detail: "a" + strings.Repeat("é", 1999) + "?"}},
	} {
		t.Run(name, func(t *testing.T) {
			withAgent(t, giving(agents.Result{Delta: json.RawMessage(`{"half":"done"}`)}, test.err), func(r *rig) {
				r.assign("a")
				report := r.expect("a failed " + test.want.Code)
				require.Equal(r, &test.want, report.Error)
				require.Equal(r, "{}", string(report.State))
			})
		})
	}
}

func TestACardNumberIsMaskedBeforeTheDetailIsCut(t *testing.T) {
	withAgent(t, giving(agents.Result{}, errors.New(strings.Repeat("x", 3985)+" 4111111111111111")), func(r *rig) {
		r.assign("a")
		require.NotContains(r, r.expect("a failed error").Error.Detail, "41111111")
	})
}

func TestDeferral(t *testing.T) {
	until := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	withAgent(t, giving(agents.Result{}, agents.Fail("registry_down", agents.Defer("rate_limited", until))), func(r *rig) {
		r.assign("a")
		require.Equal(r, until, r.expect("a deferred rate_limited").RetryAt)
	})
	withAgent(t, giving(agents.Result{}, agents.Defer("busy", time.Time{})), func(r *rig) {
		r.assign("a")
		require.Equal(r, time.Now().UTC(), r.expect("a deferred busy").RetryAt)
	})
}

func TestAResultThatBreaksTheSchemaFailsItsAttemptAtOnce(t *testing.T) {
	for says, result := range map[string]agents.Result{
		"confidence_score": {Confidence: 95},
		"NaN":              {Confidence: math.NaN()},
		"want object":      {Delta: json.RawMessage(`[1]`)},
		"state_object":     {Delta: json.RawMessage(`{"a":`)},
		"the limit is":     {Delta: fmt.Appendf(nil, `{"a":%q}`, strings.Repeat("x", message.MaxBytes))},
		"scores":           {Scores: map[string]float64{"business": -1}},
		"checks":           {Checks: []message.Check{{Name: "registry", Outcome: "fine"}}},
		"flags":            {Flags: []string{"Looks odd"}},
		"instructions":     {Manual: &message.Instruction{}},
	} {
		withAgent(t, giving(result, nil), func(r *rig) {
			r.assign("a")
			require.Contains(r, r.expect("a failed bad_result").Error.Detail, says)
		})
	}
}

func TestAPanicFailsOneAttemptAndNothingElse(t *testing.T) {
	withAgent(t, func(ctx context.Context, task agents.Task) (agents.Result, error) {
		if strings.HasPrefix(task.Step, "panic") {
			panic("cannot file Ada Okafor")
		}
		return timed(ctx, task)
	}, func(r *rig) {
		r.assign("5s", "panic1", "panic2", "1s")
		require.Equal(r, &message.Failure{Code: "panic", Detail: "cannot file Ada Okafor"}, r.expect("panic1 failed panic").Error)
		r.expect("panic2 failed panic")
		r.expect("1s completed")
		r.expect("5s completed")
		require.Contains(r, r.log.String(), "attempt_test.go", "the stack is logged")
		require.NotContains(r, r.log.String(), "Okafor")
	})
}

func TestWorkTimesOutBeforeItsLeaseEnds(t *testing.T) {
	withAgent(t, timed, func(r *rig) {
		r.assign("1h")
		report := r.expect("1h failed timeout")
		require.Equal(r, lease/10, time.Until(report.Lease.ExpiresAt))
	})
}

func TestASnapshotOfTheWrongShapeIsAPermanentError(t *testing.T) {
	withAgent(t, func(_ context.Context, task agents.Task) (agents.Result, error) {
		_, err := agents.Read[map[string]int](task)
		return agents.Result{}, err
	}, func(r *rig) {
		r.assign("a")
		require.True(r, r.expect("a failed bad_snapshot").Error.Permanent)
	})
}

func TestWhatWasSpentIsReportedHoweverTheAttemptEnds(t *testing.T) {
	spender := func(_ context.Context, task agents.Task) (agents.Result, error) {
		settle, ok := task.Budget.Reserve(30_000)
		_, twice := task.Budget.Reserve(30_000)
		if !ok || twice || task.Step == "panic" {
			panic("in mid-call")
		}
		settle(1250)
		return agents.Result{}, nil
	}
	withAgent(t, spender, func(r *rig) {
		for want, cost := range map[string]float64{"fine completed": 0.00125, "panic failed panic": 0.03} {
			a := assignment(strings.Fields(want)[0])
			a.BudgetUSD = 0.05
			r.deliver(r.encode(a))
			require.InDelta(r, cost, r.expect(want).CostUSD, 1e-9)
		}
	})
}
