package provisioning

import (
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/oauth"
)

// Config names the systems to provision. docs/provisioning.md explains each setting.
type Config struct {
	// SCIM and Workspace are the systems of those names and types. Each is on when its URL is set.
	SCIM      System `yaml:"scim"`
	Workspace System `yaml:"workspace"`
	// Systems holds any others, by name.
	Systems map[string]System `yaml:"systems"`
}

// The types of system.
const (
	// TypeSCIM holds an account for each user, and speaks SCIM 2.0.
	TypeSCIM = "scim"
	// TypeUsers holds an account for each user, through the calls described.
	TypeUsers = "users"
	// TypeWorkspace holds one resource for each client, through the calls described or else the workspace API.
	TypeWorkspace = "workspace"
)

// System is one outside system. Its URL, credentials and templates may hold ${VARIABLE} and ${file:PATH}.
type System struct {
	Type string `yaml:"type"`
	// URL is the base of every call.
	URL string `yaml:"url"`
	// Token is sent as a bearer token, as is one from OAuth. Headers carry any other credential.
	Token   string            `yaml:"token"`
	OAuth   OAuth             `yaml:"oauth"`
	Headers map[string]string `yaml:"headers"`
	Limits  agents.Limits     `yaml:"limits"`
	// After names systems that come first, beside those whose values this one uses.
	After []string `yaml:"after"`

	// Groups holds, for SCIM, the names of the groups for each role. Those under "*" are for every user.
	Groups map[string][]string `yaml:"groups"`

	Calls Calls `yaml:"calls"`
	// Fields says where a reply has each fact about a resource.
	Fields Fields `yaml:"fields"`
	States States `yaml:"states"`
	// Values says where a reply has each value that is kept for later calls and the welcome.
	Values map[string]string `yaml:"values"`
	// Roles gives the system's word for each role. That under "*" is for any other.
	Roles map[string]string `yaml:"roles"`
	Poll  Poll              `yaml:"poll"`

	// Sandbox labels the results as the sandbox's.
	Sandbox bool `yaml:"-"`
}

// OAuth says where bearer tokens come from: TokenURL, ClientID, ClientSecret and Scopes, for the client credentials
// grant, and RefreshToken for that grant in its place.
type OAuth oauth.Config

// Calls describes an HTTP API. It needs LookUp, Create, and one of Suspend and Remove.
type Calls struct {
	LookUp Call `yaml:"look_up"`
	// Read finds an account by its id, when its address may have been changed in the system.
	Read     Call `yaml:"read"`
	Create   Call `yaml:"create"`
	Activate Call `yaml:"activate"`
	// Update applies a changed name or role.
	Update  Call `yaml:"update"`
	Suspend Call `yaml:"suspend"`
	Remove  Call `yaml:"remove"`
}

// Call is one request. Its path, headers and JSON body are templates.
type Call struct {
	// Request is a method and a path, such as "GET /tenants?ref={{key}}".
	Request string            `yaml:"request"`
	Headers map[string]string `yaml:"headers"`
	Body    string            `yaml:"body"`
	// Item is where the reply has the resource (all of it). A look-up may have a List of them, "." being all of it.
	Item string `yaml:"item"`
	List string `yaml:"list"`
}

// Fields are dotted paths within a resource.
type Fields struct {
	// ID is "id" by default.
	ID string `yaml:"id"`
	// Key is where the system shows Usher's key, which alone proves that a resource is Usher's.
	Key    string `yaml:"key"`
	Email  string `yaml:"email"`
	Status string `yaml:"status"`
	// Name and Role, if given, are read back after an update.
	Name string `yaml:"name"`
	Role string `yaml:"role"`
	URL  string `yaml:"url"`
}

// States lists the system's words for each status. Any other word means that a change is under way.
type States struct {
	Active    []string `yaml:"active"`
	Suspended []string `yaml:"suspended"`
	Removed   []string `yaml:"removed"`
}

// Poll says how to wait after a 202. With no Status, only the look-up is repeated.
type Poll struct {
	// Path leads to the job, and may use {{reply.PATH}}. By default the 202's Location does.
	Path string `yaml:"path"`
	// Status is where the job shows one of Done or Failed once it has ended, and Item where it then has any values.
	Status string   `yaml:"status"`
	Done   []string `yaml:"done"`
	Failed []string `yaml:"failed"`
	Item   string   `yaml:"item"`
	// Every is the pause between two looks (1 s).
	Every time.Duration `yaml:"every"`
	// Timeout bounds one wait (30 s). Keep it below the step's time limit.
	Timeout time.Duration `yaml:"timeout"`
}

// withWorkspaceAPI describes the API that a workspace system follows unless it has calls of its own.
func (s System) withWorkspaceAPI() System {
	s.Calls = Calls{
		LookUp:   Call{Request: "GET /workspaces?key={{key}}", List: "items"},
		Create:   Call{Request: "POST /workspaces", Body: `{"key":"{{key}}","name":"{{company.name}}","status":"suspended"}`},
		Activate: Call{Request: "PATCH /workspaces/{{id}}", Body: `{"status":"active"}`},
		Update:   Call{Request: "PATCH /workspaces/{{id}}", Body: `{"name":"{{company.name}}"}`},
		Suspend:  Call{Request: "PATCH /workspaces/{{id}}", Body: `{"status":"suspended"}`},
		Remove:   Call{Request: "DELETE /workspaces/{{id}}"},
	}
	s.Fields = Fields{Key: "key", Status: "status", Name: "name", URL: "url"}
	s.States = States{Active: []string{"active"}, Suspended: []string{"suspended"}}
	return s
}
