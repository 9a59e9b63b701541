package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

// outsideWorld starts a sandbox that no kill touches, and returns the settings of a live server that uses it.
func outsideWorld(t *testing.T) (*server, option) {
	t.Helper()
	outside := serve(t, roles("[]"))
	e := get[struct {
		RegistryURL    string `json:"registry_url"`
		RegistryKey    string `json:"registry_key"`
		SCIMURL        string `json:"scim_url"`
		SCIMToken      string `json:"scim_token"`
		WorkspaceURL   string `json:"workspace_url"`
		WorkspaceToken string `json:"workspace_token"`
		SMTPPort       int    `json:"smtp_port"`
	}](outside.client, "/sandbox/endpoints")
	return outside, set("USHER_SANDBOX=false",
		"USHER_VERIFICATION_COMPANIES_HOUSE_URL="+e.RegistryURL, "USHER_VERIFICATION_COMPANIES_HOUSE_API_KEY="+e.RegistryKey,
		"USHER_VERIFICATION_COMPANIES_HOUSE_LIMITS_RATE_PER_SECOND=1000",
		"USHER_PROVISIONING_SCIM_URL="+e.SCIMURL, "USHER_PROVISIONING_SCIM_TOKEN="+e.SCIMToken,
		"USHER_PROVISIONING_WORKSPACE_URL="+e.WorkspaceURL, "USHER_PROVISIONING_WORKSPACE_TOKEN="+e.WorkspaceToken,
		"USHER_COMMUNICATIONS_SMTP_HOST=127.0.0.1", fmt.Sprint("USHER_COMMUNICATIONS_SMTP_PORT=", e.SMTPPort),
		"USHER_COMMUNICATIONS_SMTP_TLS=none", "USHER_COMMUNICATIONS_FROM=team@usher.example")
}

// cloud is moto, with the settings that put messages, the registry and files there.
type cloud struct {
	*testservice.Moto
	t        *testing.T
	settings option
}

func onAWS(t *testing.T) cloud {
	t.Helper()
	moto := testservice.StartMoto(t)
	bucket := moto.NewBucket(t)
	return cloud{moto, t, set(append(moto.Env(),
		"USHER_MESSAGES=sqs", "USHER_REGISTRY=dynamodb", "USHER_FILES="+bucket+"/files", "USHER_SQS_LARGE_MESSAGES="+bucket+"/messages")...)}
}

func (c cloud) config(region string) aws.Config {
	return aws.Config{Region: region, BaseEndpoint: &c.URL, Credentials: credentials.NewStaticCredentialsProvider("testing", "testing", "")}
}

func (c cloud) sqs() *sqs.Client { return sqs.NewFromConfig(c.config(testservice.MotoRegion)) }

// queues returns the addresses of a region's queues whose names start with the prefix.
func (c cloud) queues(region, prefix string) []string {
	c.t.Helper()
	listed, err := sqs.NewFromConfig(c.config(region)).ListQueues(c.t.Context(), &sqs.ListQueuesInput{QueueNamePrefix: &prefix})
	require.NoError(c.t, err)
	return listed.QueueUrls
}

// awaitMessage waits for a body with the text in a queue, and takes all that it meets.
func (c cloud) awaitMessage(queue, text string) {
	c.t.Helper()
	await(c.t, text+" in "+queue, func() (found bool) {
		received, err := c.sqs().ReceiveMessage(c.t.Context(), &sqs.ReceiveMessageInput{QueueUrl: &queue, WaitTimeSeconds: 1})
		require.NoError(c.t, err)
		for _, m := range received.Messages {
			found = found || strings.Contains(*m.Body, text)
			_, err = c.sqs().DeleteMessage(c.t.Context(), &sqs.DeleteMessageInput{QueueUrl: &queue, ReceiptHandle: m.ReceiptHandle})
			require.NoError(c.t, err)
		}
		return found
	})
}

var onboardingRoles = []string{"intake", "verification", "provisioning", "communications"}

func roleToken(role string) string { return "token-of-the-role-" + role }

// roleTokens gives the server a token for each role, as a deployment's secrets do.
var roleTokens = set(each(onboardingRoles, func(role string) string {
	return "USHER_AGENTS_TOKENS_" + strings.ToUpper(role) + "=" + roleToken(role)
})...)

// worker starts an agent with the server's settings, less its databases, its files and its tokens.
func (s *server) worker(role string, args ...string) *process {
	s.t.Helper()
	env := slices.DeleteFunc(slices.Clone(s.env), func(variable string) bool {
		return slices.ContainsFunc([]string{"DATA", "EVENTSTORE", "FILES", "ADMIN", "AGENTS_TOKENS"}, func(name string) bool {
			return strings.HasPrefix(variable, "USHER_"+name)
		})
	})
	return spawn(s.t, s.dir, append(env, "USHER_TOKEN="+roleToken(role), "USHER_SERVER="+s.url), program, append([]string{"agent", "--role", role}, args...)...)
}
