package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/internal/access"
	"github.com/usher-onboarding/usher/projections"
)

type agentStatus struct {
	projections.RegisteredAgent
	Breakers []message.Breaker `json:"breakers"`
}

type nextRequest struct {
	request.InSession
	Wait int `query:"wait" minimum:"1" maximum:"60" default:"20" doc:"How many seconds to wait for an assignment."`
}

type nextReply struct {
	Status int
	Type   string `header:"Content-Type"`
	Body   []byte
}

type renewBody struct {
	TaskID domain.TaskID `json:"task_id"`
	Lease  message.Lease `json:"lease"`
}

func (s *server) agentRoutes() {
	route(s, get("/v1/agents", "list-agents", "List agents, with their load and their breakers"), s.listAgents)
	route(s, post[message.Profile](s, "/v1/agents", "register-agent", "Register an agent, ending the leases of its earlier life", http.StatusOK), s.registerAgent)
	route(s, huma.Operation{
		Method: http.MethodPost, Path: "/v1/agents/{id}/next", OperationID: "next-assignment",
		Summary: "Wait for an assignment",
		Responses: map[string]*huma.Response{
			"200": {Description: "An assignment: see /v1/schemas/assignment.json", Content: map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Type: huma.TypeObject}}}},
			"204": {Description: "None came in time"},
		},
	}, s.nextAssignment)
	route(s, huma.Operation{
		Method: http.MethodPost, Path: "/v1/agents/{id}/listening", OperationID: "agent-listening", DefaultStatus: http.StatusNoContent,
		Summary: "Open an agent for work, and learn whether its session still stands",
	}, s.agentListening)
	route(s, post[renewBody](s, "/v1/agents/{id}/renew", "renew-lease", "Restart a lease's time limit", http.StatusOK), s.renewLease)
	route(s, post[json.RawMessage](s, "/v1/agents/{id}/reports", "report", "Report on an assignment (see /v1/schemas/report.json)", http.StatusNoContent), s.report)
	route(s, huma.Operation{
		Method: http.MethodPost, Path: "/v1/agents/{id}/drain", OperationID: "drain-agent", DefaultStatus: http.StatusNoContent,
		Summary: "Stop new assignments, and wait until the agent holds none",
	}, s.drainAgent)
}

func (s *server) listAgents(ctx context.Context, in *request.Paged) (*reply[projections.Page[agentStatus]], error) {
	registered, err := s.Registry.Agents(ctx, in.Paging())
	page := projections.Page[agentStatus]{Items: []agentStatus{}, Next: registered.Next}
	for _, agent := range registered.Items {
		health := s.Commands.AgentHealth(ctx, agent.ID)
		agent.Status = agent.Status.Shown(agent.CurrentLoad, health)
		page.Items = append(page.Items, agentStatus{RegisteredAgent: agent, Breakers: append([]message.Breaker{}, health.Breakers...)})
	}
	return answer(page, err)
}

func (s *server) registerAgent(ctx context.Context, in *struct{ request.Raw }) (*reply[message.Session], error) {
	profile, err := request.Decode[message.Profile](&in.Raw)
	if err != nil {
		return nil, err
	}
	if err := mayActAs(ctx, profile.Role); err != nil {
		return nil, err
	}
	if !isHealthURL(profile.HealthURL) {
		return nil, problem.New(http.StatusUnprocessableEntity, "health_url", "give the address at which the server can reach this agent, like http://HOST:PORT/health")
	}
	return answer(s.Commands.RegisterAgent(ctx, profile))
}

// isHealthURL keeps an agent from having the server fetch any address that it likes.
func isHealthURL(text string) bool {
	const maxLength = 300
	u, err := url.Parse(text)
	if err != nil || len(text) > maxLength || u.Hostname() == "" {
		return false
	}
	if ip, err := netip.ParseAddr(u.Hostname()); err == nil && (ip.Unmap().IsLinkLocalUnicast() || ip.IsUnspecified()) {
		return false
	}
	return text == "http://"+u.Host+"/health" || text == "https://"+u.Host+"/health"
}

// mayActAs lets an agent's token act for its own role, and an admin's for any.
func mayActAs(ctx context.Context, role string) error {
	if own := access.Of(ctx).AgentRole; own != "" && own != role {
		return problem.New(http.StatusForbidden, "role", fmt.Sprintf("this token is for agents of role %s", own))
	}
	return nil
}

// ownAgent returns the agent in the path, if the caller may act for it.
func (s *server) ownAgent(ctx context.Context, in request.ByID) (domain.Agent, error) {
	agent, err := s.Commands.Agent(ctx, domain.AgentID(in.ID))
	if err != nil {
		return agent, err
	}
	if agent.HealthURL == "" {
		return agent, problem.New(http.StatusForbidden, "id", "this agent runs inside the server")
	}
	return agent, mayActAs(ctx, agent.Role)
}

func (s *server) session(ctx context.Context, in request.InSession) (message.Session, error) {
	agent, err := s.ownAgent(ctx, in.ByID)
	agent.Incarnation = cmp.Or(in.Incarnation, agent.Incarnation)
	return agent.Session(), err
}

func (s *server) agentListening(ctx context.Context, in *request.InSession) (*struct{}, error) {
	session, err := s.session(ctx, *in)
	if err != nil {
		return nil, err
	}
	return nil, s.Commands.AgentListening(ctx, session)
}

func (s *server) nextAssignment(ctx context.Context, in *nextRequest) (*nextReply, error) {
	session, err := s.session(ctx, in.InSession)
	if err != nil {
		return nil, err
	}
	// The poll ends with the agent's life, so that the next one tells it to register again.
	held, release := s.hold(ctx, func(ctx context.Context) bool {
		now, err := s.Commands.Agent(ctx, domain.AgentID(session.ID))
		return err != nil || now.InService() && now.Incarnation == session.Incarnation
	})
	defer release()
	held, stop := context.WithTimeout(held, time.Duration(in.Wait)*time.Second)
	defer stop()
	assignment, err := s.Commands.NextAssignment(held, session)
	if assignment == nil || s.revoked(ctx) {
		return &nextReply{Status: http.StatusNoContent}, err
	}
	return &nextReply{Status: http.StatusOK, Type: "application/json", Body: assignment}, nil
}

func (s *server) renewLease(ctx context.Context, in *command) (*reply[message.Lease], error) {
	agent, err := s.ownAgent(ctx, in.ByID)
	if err != nil {
		return nil, err
	}
	body, err := request.Decode[renewBody](&in.Raw)
	if err != nil {
		return nil, err
	}
	body.Lease.ExpiresAt, err = s.Commands.RenewLease(ctx, commands.RenewLease{Task: body.TaskID, Agent: agent.ID, Lease: body.Lease})
	return answer(body.Lease, err)
}

func (s *server) report(ctx context.Context, in *command) (*struct{}, error) {
	agent, err := s.ownAgent(ctx, in.ByID)
	if err != nil {
		return nil, err
	}
	body, err := in.Read(message.MaxBytes)
	if err != nil {
		return nil, err
	}
	return nil, s.Commands.ReportTask(ctx, agent.ID, body)
}

func (s *server) drainAgent(ctx context.Context, in *request.InSession) (*struct{}, error) {
	session, err := s.session(ctx, *in)
	if err != nil {
		return nil, err
	}
	ctx, cancel := s.hold(ctx)
	defer cancel()
	return nil, s.Commands.DrainAgent(ctx, session)
}
