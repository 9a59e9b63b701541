package testservice

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

// MotoRegion is the home region in tests. moto answers for every other region too, each with queues of its own.
const MotoRegion = "us-east-1"

// awsEnvironment keeps an AWS client away from the developer's own account and from the metadata service.
var awsEnvironment = []string{
	"AWS_ACCESS_KEY_ID=testing", "AWS_SECRET_ACCESS_KEY=testing", "AWS_REGION=" + MotoRegion,
	"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
}

// isolateAWS is never undone, so that parallel tests can rely on it. It removes the developer's variables, since moto
// takes an empty AWS_PROFILE for a profile's name.
var isolateAWS = sync.OnceFunc(func() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name) // it is set
		}
	}
	for _, variable := range awsEnvironment {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value) // the names are valid
	}
})

// Moto is a running imitation of SQS, SNS, DynamoDB, S3, CloudWatch and CloudFormation.
type Moto struct {
	URL string
	// Stop ends the server before the test does.
	Stop func()
}

var motoAddress = regexp.MustCompile(`Running on (http://127\.0\.0\.1:\d+)\s`)

// StartMoto starts moto until the test ends, and gives this process dummy AWS keys.
func StartMoto(t testing.TB) *Moto {
	t.Helper()
	cmd := exec.Command(Find(t, "moto_server", CondaAdvice), "-H", "127.0.0.1", "-p", "0")
	isolateAWS()
	server := launch(t, cmd, filepath.Join(t.TempDir(), "moto.log"))
	m := &Moto{Stop: func() { server.stop(os.Kill) }}
	t.Cleanup(func() {
		m.Stop()
		// moto answers its own faults with a bare 500.
		if _, trace, found := strings.Cut(server.said(), "Traceback"); found && t.Failed() {
			t.Logf("moto's first fault: Traceback%.8000s", trace)
		}
	})
	require.NoError(t, server.await(func() bool { return motoAddress.MatchString(server.said()) }))
	m.URL = motoAddress.FindStringSubmatch(server.said())[1]
	return m
}

// Env returns the variables that point a child process at this server. Put them after os.Environ().
func (m *Moto) Env() []string {
	return append([]string{"AWS_ENDPOINT_URL=" + m.URL, "USHER_AWS_ENDPOINT=" + m.URL, "USHER_AWS_REGION=" + MotoRegion}, awsEnvironment...)
}

// Gate is a second way to a Moto. Give it to one region as its endpoint, and shut it to take that region down.
type Gate struct {
	URL  string
	shut atomic.Bool
}

// Gate returns an open gate that lasts until the test ends.
func (m *Moto) Gate(t testing.TB) *Gate {
	t.Helper()
	target, err := url.Parse(m.URL)
	require.NoError(t, err)
	g := &Gate{}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.shut.Load() {
			panic(http.ErrAbortHandler)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	g.URL = server.URL
	return g
}

// Shut drops every call from now on. A long poll that is under way runs to its end.
func (g *Gate) Shut() { g.shut.Store(true) }

// Open lets calls through again.
func (g *Gate) Open() { g.shut.Store(false) }

// NewBucket creates an empty bucket in the home region, and returns its s3:// URL.
func (m *Moto) NewBucket(t testing.TB) string {
	t.Helper()
	name := "bucket-" + uuid.NewString()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, m.URL+"/"+name, nil)
	require.NoError(t, err)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	require.Equal(t, http.StatusOK, reply.StatusCode)
	return "s3://" + name
}
