// Package access says who is calling, and what each role may do.
package access

import (
	"context"
	"slices"
)

// Role is a kind of caller.
type Role string

// The roles.
const (
	Admin     Role = "admin"
	Reviewer  Role = "reviewer"
	Submitter Role = "submitter"
	Auditor   Role = "auditor"
	Agent     Role = "agent"
)

// Permission is something that a route or a page asks of its caller.
type Permission int

// The permissions.
const (
	// Administer erases clients, sets legal holds and manages subscriptions.
	Administer Permission = iota
	// Submit sends applications, documents, mail and notes.
	Submit
	// Follow reads what holds no personal data: statuses, the feed's clear parts, KPIs, metrics and agents.
	Follow
	// Read reads clients' personal data: onboardings, reviews, clients and documents.
	Read
	// Decide claims and decides reviews, and corrects, cancels and retries.
	Decide
	// Audit reads the audit log, and exports it and evidence files.
	Audit
	// Work takes tasks as an agent.
	Work
)

var granted = map[Role][]Permission{
	Admin:     {Administer, Submit, Follow, Read, Decide, Audit, Work},
	Reviewer:  {Submit, Follow, Read, Decide, Audit},
	Submitter: {Submit, Follow},
	Auditor:   {Follow, Read, Audit},
	Agent:     {Work},
}

// Valid reports whether it is one of the roles.
func (r Role) Valid() bool { return granted[r] != nil }

// Caller is whom a token or a session stands for.
type Caller struct {
	// Name is recorded as the actor of the caller's commands.
	Name string
	Role Role
	// AgentRole is the playbook's role for which an agent may work.
	AgentRole string
}

// May reports whether the caller's role has a permission. The zero Caller has none.
func (c Caller) May(p Permission) bool { return slices.Contains(granted[c.Role], p) }

type callerKey struct{}

// With returns a context that carries the caller.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// Of returns the context's caller, or the zero Caller.
func Of(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}
