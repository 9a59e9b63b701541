package deploy

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// call is a request as IAM sees it.
type call struct{ action, resource, namespace string }

// patterns is one pattern or a list of them.
type patterns []string

func (p *patterns) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*p = patterns{n.Value}
		return nil
	}
	return n.Decode((*[]string)(p))
}

func (p patterns) match(text string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
	})
}

type statement struct {
	Effect    string                       `yaml:"Effect"`
	Action    patterns                     `yaml:"Action"`
	Resource  patterns                     `yaml:"Resource"`
	Condition map[string]map[string]string `yaml:"Condition"`
}

type policy []statement

// policyOf returns all the statements of the role with an ARN. It fails on any that allows could misjudge.
func policyOf(t *testing.T, s stack, arn string) (p policy) {
	type document struct {
		Document struct {
			Statement policy `yaml:"Statement"`
		} `yaml:"PolicyDocument"`
	}
	role := properties[struct {
		Inline  []document `yaml:"Policies"`
		Managed []string   `yaml:"ManagedPolicyArns"`
	}](t, s, strings.TrimSuffix(arn, ".Arn"))
	for _, id := range role.Managed {
		role.Inline = append(role.Inline, properties[document](t, s, id))
	}
	for _, d := range role.Inline {
		p = append(p, d.Document.Statement...)
	}
	for _, st := range p {
		require.Equal(t, "Allow", st.Effect)
		require.NotEmpty(t, st.Action)
		require.NotEmpty(t, st.Resource)
		if st.Condition != nil {
			require.Equal(t, map[string]map[string]string{"StringEquals": {"cloudwatch:namespace": st.namespace()}}, st.Condition)
		}
	}
	return p
}

func (s statement) namespace() string { return s.Condition["StringEquals"]["cloudwatch:namespace"] }

func (p policy) allows(c call) bool {
	return slices.ContainsFunc(p, func(s statement) bool {
		return s.Action.match(c.action) && s.Resource.match(c.resource) && (s.Condition == nil || s.namespace() == c.namespace)
	})
}

// recorder stands between one process and moto, which checks no permissions, and notes each call.
type recorder struct {
	url   string
	mu    sync.Mutex
	calls map[call]bool
}

func record(t *testing.T, moto string) *recorder {
	target, err := url.Parse(moto)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	r := &recorder{calls: map[call]bool{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, err := io.ReadAll(req.Body)
		if err != nil {
			return // the caller has gone
		}
		req.Body = io.NopCloser(bytes.NewReader(body))
		r.mu.Lock()
		r.calls[callOf(req, body)] = true
		r.mu.Unlock()
		proxy.ServeHTTP(w, req)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *recorder) seen() []call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.calls))
}

func (r *recorder) actions() (actions []string) {
	for _, c := range r.seen() {
		actions = append(actions, c.action)
	}
	return actions
}

// fits checks that the policy allows every call that was made, and no action that was not, apart from those named.
func (r *recorder) fits(t *testing.T, who string, p policy, unseen ...string) {
	for _, c := range r.seen() {
		assert.True(t, p.allows(c), "%s may not %s on %s", who, c.action, c.resource)
	}
	for _, s := range p {
		assert.Subset(t, append(r.actions(), unseen...), []string(s.Action), "%s may do more than it does", who)
	}
}

func callOf(req *http.Request, body []byte) call {
	scope := strings.Split(req.Header.Get("Authorization"), "/") // KEY/DATE/REGION/SERVICE/...
	service, arn := scope[3], "arn:aws:"+scope[3]+":"+scope[2]+":"+account+":"
	_, operation, _ := strings.Cut(req.Header.Get("X-Amz-Target"), ".")
	// A body is JSON, a form or an object, and the service says which is of use.
	var named struct{ QueueName, QueueURL, TableName string }
	_ = json.Unmarshal(body, &named)
	form, _ := url.ParseQuery(string(body))
	switch service {
	case "sqs":
		return call{action: "sqs:" + operation, resource: arn + path.Base(named.QueueName+named.QueueURL)}
	case "dynamodb":
		return call{action: "dynamodb:" + operation, resource: arn + "table/" + named.TableName}
	case "s3":
		if req.URL.Query().Has("versions") {
			return call{action: "s3:ListBucketVersions", resource: "arn:aws:s3:::" + strings.Trim(req.URL.Path, "/")}
		} else if req.Method == http.MethodDelete && req.URL.Query().Has("versionId") {
			return call{action: "s3:DeleteObjectVersion", resource: "arn:aws:s3:::" + req.URL.Path[1:]}
		}
		return call{action: "s3:" + req.URL.Query().Get("x-id"), resource: "arn:aws:s3:::" + req.URL.Path[1:]}
	case "monitoring":
		return call{action: "cloudwatch:" + form.Get("Action"), resource: "*", namespace: form.Get("Namespace")}
	}
	return call{action: service + ":" + form.Get("Action"), resource: form.Get("TopicArn")}
}
