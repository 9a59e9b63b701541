package agents_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/transport"
)

const (
	agentID   = "clerk-001"
	healthURL = "http://clerk.example/health"
	lease     = 100 * time.Second
)

// rig plays the control plane for one agent, on a fake clock.
type rig struct {
	*testing.T
	*transport.Local
	agent   *agents.Agent
	profile message.Profile
	log     strings.Builder
	reports chan []byte
	// drained gives DrainAgent its result, and ended has that of Run.
	drained, ended chan error
	cancel         context.CancelCauseFunc
	queueIsDown    atomic.Bool
	life           atomic.Int32
	// refusal is the next answer to AgentListening.
	refusal atomic.Pointer[error]
}

// withAgent runs a test against an agent that has one capability, "file", and two slots.
func withAgent(t *testing.T, skill agents.Skill, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, Local: transport.NewLocal(), reports: make(chan []byte, 1000), drained: make(chan error, 1), ended: make(chan error, 1)}
		r.agent = agents.New(agents.Config{
			ID: agentID, Role: agents.Role{Name: "clerk", Skills: map[string]agents.Skill{"file": skill}}, MaxLoad: 2, HealthURL: healthURL,
			Registry: r, Publisher: r, Subscriber: r, Log: slog.New(slog.NewTextHandler(&r.log, nil)),
		})
		require.NoError(t, r.agent.Register(t.Context()))
		ctx, cancel := context.WithCancelCause(t.Context())
		r.cancel = cancel
		go func() {
			r.ended <- r.agent.Run(ctx)
			close(r.ended)
		}()
		defer func() {
			r.stop()
			<-r.ended
			require.NoError(t, r.Close())
		}()
		test(r)
	})
}

func (r *rig) stop() { r.cancel(nil) }

func (r *rig) RegisterAgent(ctx context.Context, p message.Profile) (message.Session, error) {
	r.profile = p
	r.life.Add(1)
	return message.Session{ID: p.ID, Assignments: r.queue(), Reports: "reports"}, r.OpenQueue(ctx, r.queue())
}

func (r *rig) queue() string { return fmt.Sprint("life-", r.life.Load()) }

func (r *rig) AgentListening(context.Context, message.Session) error {
	if err := r.refusal.Swap(nil); err != nil {
		return *err
	}
	return nil
}

func (r *rig) DrainAgent(ctx context.Context, _ message.Session) error {
	select {
	case err := <-r.drained:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *rig) Publish(topic string, messages ...*watermill.Message) error {
	if r.queueIsDown.Load() {
		return assert.AnError
	}
	assert.Equal(r, "reports", topic)
	r.reports <- messages[0].Payload
	return nil
}

// assignment asks for the named step, whose name is also the lease's token.
func assignment(step string) message.Assignment {
	return message.Assignment{Step: step, Envelope: message.Envelope{
		TaskID: "w1." + step, ParentTaskID: "w1", SourceAgent: message.Orchestrator, TargetAgent: agentID,
		State: json.RawMessage(`{"company":"Sample Ltd"}`), Timestamp: time.Now(), RequiredCapability: "file",
		Lease: message.Lease{Token: step, Attempt: 1, ExpiresAt: time.Now().Add(lease).UTC()},
	}}
}

func (r *rig) encode(a message.Assignment) []byte {
	body, err := a.Encode()
	require.NoError(r, err)
	return body
}

// deliver returns when the agent has done all that it can without time passing.
func (r *rig) deliver(body []byte) {
	require.NoError(r, r.Local.Publish(r.queue(), watermill.NewMessage("id", body)))
	synctest.Wait()
}

func (r *rig) assign(steps ...string) {
	for _, step := range steps {
		r.deliver(r.encode(assignment(step)))
	}
}

// next waits for a report, which must meet its schema and its checksum.
func (r *rig) next() message.Report {
	r.Helper()
	report, err := message.DecodeReport(<-r.reports)
	require.NoError(r, err)
	return report
}

// expect requires that the next report reads like "step outcome code".
func (r *rig) expect(want string) message.Report {
	r.Helper()
	report := r.next()
	got := report.Lease.Token + " " + string(report.Outcome)
	if report.Error != nil {
		got += " " + report.Error.Code
	}
	require.Equal(r, want, got)
	return report
}

func (r *rig) expectSilence() {
	r.Helper()
	time.Sleep(2 * lease)
	require.Empty(r, r.reports)
}

// timed is a skill that takes as long as its step's name says ("5s", or "5s-b" for a second such step).
func timed(ctx context.Context, task agents.Task) (agents.Result, error) {
	text, _, _ := strings.Cut(task.Step, "-")
	length, _ := time.ParseDuration(text)
	select {
	case <-time.After(length):
		return agents.Result{Confidence: 1}, nil
	case <-ctx.Done():
		return agents.Result{}, ctx.Err()
	}
}
