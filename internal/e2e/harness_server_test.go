package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// server is `usher serve` in a folder of its own, with a client that holds the admin token.
type server struct {
	client
	dir     string
	env     []string
	process *process
}

// option changes a server before it starts.
type option func(*server)

// set gives settings as NAME=value. A later one replaces an earlier one.
func set(variables ...string) option {
	return func(s *server) { s.env = append(s.env, variables...) }
}

func playbook(yaml string) option {
	return func(s *server) { set("USHER_PLAYBOOK=" + write(s.t, s.dir, "playbook.yaml", yaml))(s) }
}

func policy(yaml string) option {
	return func(s *server) { set("USHER_POLICY=" + write(s.t, s.dir, "policy.yaml", yaml))(s) }
}

// roles names the only built-in agents to run.
func roles(names string) option { return set("USHER_AGENTS_ROLES=" + names) }

var live = set("USHER_SANDBOX=false")

var (
	quickRetries = policy("retry_delays: [10ms, 20ms, 40ms]")
	// noBreakers lets a service fail often enough to climb the whole ladder.
	noBreakers = set(
		"USHER_VERIFICATION_COMPANIES_HOUSE_LIMITS_BREAKER_FAILURES=1000", "USHER_PROVISIONING_SCIM_LIMITS_BREAKER_FAILURES=1000",
		"USHER_PROVISIONING_WORKSPACE_LIMITS_BREAKER_FAILURES=1000", "USHER_COMMUNICATIONS_SMTP_LIMITS_BREAKER_FAILURES=1000")
)

var noProvisioning = roles("intake,verification,communications")

// newServer returns a sandbox that has yet to start.
func newServer(t *testing.T) *server {
	s := &server{client: client{t: t, token: adminToken}, dir: t.TempDir()}
	s.env = []string{"USHER_SANDBOX=true", "USHER_ADMIN_TOKEN=" + adminToken, "USHER_DATA=" + s.file("")}
	return s
}

// serve starts a server, which is a sandbox unless an option says otherwise.
func serve(t *testing.T, options ...option) *server {
	t.Helper()
	s := newServer(t)
	s.start(options...)
	return s
}

// start starts the server again after it has ended. Its address changes.
func (s *server) start(options ...option) {
	s.t.Helper()
	s.launch(options...)
	s.awaitReady()
}

func (s *server) launch(options ...option) {
	s.t.Helper()
	for _, apply := range options {
		apply(s)
	}
	s.process = spawn(s.t, s.dir, s.env, program, "serve", "--listen", "127.0.0.1:0")
}

func (s *server) awaitReady() {
	s.t.Helper()
	s.url = s.process.logged(`msg=listening url=(\S+) `)
	await(s.t, "the server to be ready", func() bool { return s.send("GET", "/ready", "").status == 200 })
}

// setting returns the value that a variable has for the server.
func (s *server) setting(name string) (value string) {
	for _, variable := range s.env {
		if rest, ok := strings.CutPrefix(variable, name+"="); ok {
			value = rest
		}
	}
	return value
}

// crash kills the server, and starts it again.
func (s *server) crash(options ...option) {
	s.t.Helper()
	s.process.kill()
	s.start(options...)
}

// file returns the path of a file in the data folder.
func (s *server) file(name string) string { return filepath.Join(s.dir, "data", name) }

// run runs a command with the server's settings.
func (s *server) run(args ...string) result {
	s.t.Helper()
	return usher(s.t, s.dir, s.env, args...)
}

// mustRun returns the output of a command that has to succeed.
func (s *server) mustRun(args ...string) string {
	s.t.Helper()
	r := s.run(args...)
	require.Zero(s.t, r.code, "%v: %s%s", args, r.stdout, r.stderr)
	return r.stdout
}

func (s *server) newToken(name, flag, role string) string {
	s.t.Helper()
	return strings.TrimSpace(s.mustRun("token", "create", name, flag, role))
}

// agentToken makes a token for one role, under the role's name.
func (s *server) agentToken(role string) string { return s.newToken(role, "--agent-role", role) }

func (s *server) loginLink(args ...string) string {
	return strings.TrimSpace(s.mustRun(append([]string{"login", "--server", s.url}, args...)...))
}

const leading = "this replica runs the control loop"

// replicas starts two servers at the same moment, each with a data folder of its own, and returns the leader first.
func replicas(t *testing.T, options ...option) (leader, standby *server) {
	t.Helper()
	pair := []*server{newServer(t), newServer(t)}
	for _, s := range pair {
		s.launch(options...)
	}
	for _, s := range pair {
		s.awaitReady()
	}
	if !pair[0].leads() {
		slices.Reverse(pair)
	}
	return pair[0], pair[1]
}

// leads reports whether the server's latest term has yet to end, as far as it has said.
func (s *server) leads() bool {
	log := s.process.stderr.String()
	return strings.LastIndex(log, leading) > strings.LastIndex(log, "no longer runs the control loop")
}
