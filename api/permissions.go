package api

import (
	"net/http"

	"github.com/usher-onboarding/usher/internal/access"
)

// open lists the routes that take no token. Each is meant for anyone, or checks a secret of its own.
var open = []string{
	"GET /", "GET /health", "GET /ready", "GET /openapi.json", "POST " + hooksPath + "{name}",
	"GET /apply", "POST /apply", "GET /apply/", "GET /apply/sent", "GET /client/*", "POST /client/*",
}

// permissions says what each route asks of its caller. A route that is not here is for admins alone.
var permissions = map[string]access.Permission{
	"POST /v1/onboardings":                access.Submit,
	"POST /v1/onboardings/{id}/documents": access.Submit,
	"POST /v1/documents":                  access.Submit,
	"POST /v1/mail":                       access.Submit,
	"POST /v1/clients/{id}/notes":         access.Submit,

	// withhold takes the personal data out of the first four, for a caller who may not read it.
	"GET /v1/onboardings":      access.Follow,
	"GET /v1/onboardings/{id}": access.Follow,
	"GET /v1/documents":        access.Follow,
	"GET /v1/documents/{id}":   access.Follow,
	"GET /v1/events":           access.Follow,
	"GET /v1/agents":           access.Follow,
	"GET /v1/parked":           access.Follow,
	"GET /v1/kpis":             access.Follow,
	"GET /v1/audit/checkpoint": access.Follow,
	"GET /v1/audit/key":        access.Follow,
	"GET /metrics":             access.Follow,

	"GET /v1/onboardings/{id}/events":                  access.Read,
	"GET /v1/onboardings/{id}/registry-replies/{file}": access.Read,
	"GET /v1/documents/{id}/events":                    access.Read,
	"GET /v1/documents/{id}/file":                      access.Read,
	"GET /v1/reviews":                                  access.Read,
	"GET /v1/desk":                                     access.Read,
	"GET /v1/reviewers":                                access.Read,
	"GET /v1/inbox/{id}":                               access.Read,
	"GET /v1/inbox/{id}/file":                          access.Read,
	"GET /v1/clients":                                  access.Read,
	"GET /v1/clients/{id}":                             access.Read,
	"GET /v1/clients/{id}/interactions":                access.Read,
	"GET /v1/clients/{id}/search":                      access.Read,
	"GET /v1/dead-letters":                             access.Read,
	"GET /v1/dead-letters/{id}":                        access.Read,

	"POST /v1/reviews/{id}/decision":        access.Decide,
	"POST /v1/reviews/{id}/claim":           access.Decide,
	"POST /v1/reviews/{id}/assign":          access.Decide,
	"POST /v1/reviews/{id}/release":         access.Decide,
	"POST /v1/desk/decisions":               access.Decide,
	"POST /v1/desk/cancellations":           access.Decide,
	"POST /v1/onboardings/{id}/cancel":      access.Decide,
	"POST /v1/onboardings/{id}/corrections": access.Decide,
	"POST /v1/onboardings/{id}/kickoff":     access.Decide,
	"POST /v1/inbox/{id}/place":             access.Decide,
	"POST /v1/dead-letters/{id}/retry":      access.Decide,
	// These two hand out the client's link, with which one can answer as the client.
	"GET /v1/onboardings/{id}/link": access.Decide,
	"GET /v1/reviews/{id}/draft":    access.Decide,

	"GET /v1/audit":                     access.Audit,
	"GET /v1/audit/export":              access.Audit,
	"GET /v1/onboardings/{id}/evidence": access.Audit,

	"POST /v1/subscriptions":             access.Administer,
	"GET /v1/subscriptions":              access.Administer,
	"GET /v1/subscriptions/{id}":         access.Administer,
	"POST /v1/subscriptions/{id}/rewind": access.Administer,
	"DELETE /v1/subscriptions/{id}":      access.Administer,
	"GET /v1/clients/{id}/erasure":       access.Administer,
	"GET /v1/documents/{id}/erasure":     access.Administer,
	"GET /v1/inbox/{id}/erasure":         access.Administer,
	"POST /v1/clients/{id}/erase":        access.Administer,
	"POST /v1/clients/{id}/hold":         access.Administer,
	"POST /v1/clients/{id}/release":      access.Administer,
	"POST /v1/documents/{id}/erase":      access.Administer,
	"POST /v1/documents/{id}/hold":       access.Administer,
	"POST /v1/documents/{id}/release":    access.Administer,
	"POST /v1/inbox/{id}/erase":          access.Administer,
	"POST /v1/inbox/{id}/hold":           access.Administer,
	"POST /v1/inbox/{id}/release":        access.Administer,

	"POST /v1/agents":                  access.Work,
	"POST /v1/agents/{id}/next":        access.Work,
	"POST /v1/agents/{id}/listening":   access.Work,
	"POST /v1/agents/{id}/renew":       access.Work,
	"POST /v1/agents/{id}/reports":     access.Work,
	"POST /v1/agents/{id}/drain":       access.Work,
	"POST /v1/agents/{id}/files":       access.Work,
	"GET /v1/agents/{id}/files/{file}": access.Work,
	"POST /v1/agents/{id}/memory":      access.Work,
	"GET /v1/schemas/assignment.json":  access.Work,
	"GET /v1/schemas/report.json":      access.Work,
	"GET /sandbox/endpoints":           access.Work,
}

// permissionFor takes the route that the router will choose. The sandbox routes by itself, beneath one pattern.
func permissionFor(r *http.Request, route string) access.Permission {
	if route == r.Method+" /sandbox/*" {
		route = r.Method + " " + routedPath(r)
	}
	if needed, listed := permissions[route]; listed {
		return needed
	}
	return access.Administer
}
