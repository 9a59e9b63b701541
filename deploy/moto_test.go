package deploy

import (
	"encoding/xml"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"
	awsdynamodb "github.com/aws/aws-sdk-go-v2/service/dynamodb"
	awssqs "github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/eventstore/s3"
	"github.com/usher-onboarding/usher/eventstore/sqlite"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/testservice"
	"github.com/usher-onboarding/usher/internal/transport/sqs"
	"github.com/usher-onboarding/usher/projections"
	"github.com/usher-onboarding/usher/projections/dynamodb"
)

const (
	farRegion = "eu-west-2"
	// patience only ends a test that has failed.
	patience = time.Minute
)

// createStorage gives moto the template's queues, table, topic and buckets as they are written, and returns their
// names and ARNs.
func createStorage(t *testing.T, moto string) map[string]string {
	storage := []string{"AWS::SQS::Queue", "AWS::DynamoDB::Table", "AWS::SNS::Topic", "AWS::S3::Bucket"}
	source := readTemplate(t)
	var all map[string]yaml.Node
	require.NoError(t, source.Resources.Decode(&all))
	part := map[string]map[string]yaml.Node{"Parameters": {}, "Resources": {}, "Outputs": {}}
	part["Parameters"]["Name"] = mapping("Type", scalar("String"), scalar("Default"), scalar(*source.Parameters["Name"].Default))
	for id, r := range resolve(t, nil) {
		if slices.Contains(storage, r.Type) {
			part["Resources"][id] = all[id]
			part["Outputs"][id] = mapping("Value", &yaml.Node{Kind: yaml.ScalarNode, Tag: "!Ref", Value: id})
			if r.Type != "AWS::SNS::Topic" {
				part["Outputs"][id+"Arn"] = mapping("Value", &yaml.Node{Kind: yaml.ScalarNode, Tag: "!GetAtt", Value: id + ".Arn"})
			}
		}
	}
	text, err := yaml.Marshal(part)
	require.NoError(t, err)
	cloudFormation(t, moto, url.Values{"Action": {"CreateStack"}, "TemplateBody": {string(text)}})
	var described struct {
		Outputs []struct{ OutputKey, OutputValue string } `xml:"DescribeStacksResult>Stacks>member>Outputs>member"`
	}
	require.NoError(t, xml.Unmarshal(cloudFormation(t, moto, url.Values{"Action": {"DescribeStacks"}}), &described))
	values := map[string]string{}
	for _, o := range described.Outputs {
		values[strings.Replace(o.OutputKey, "Arn", ".Arn", 1)] = o.OutputValue
	}
	return values
}

func mapping(key string, rest ...*yaml.Node) yaml.Node {
	return yaml.Node{Kind: yaml.MappingNode, Content: append([]*yaml.Node{scalar(key)}, rest...)}
}

// cloudFormation makes two calls by hand, to keep a module out of go.mod.
func cloudFormation(t *testing.T, moto string, form url.Values) []byte {
	form.Set("StackName", "usher")
	form.Set("Version", "2010-05-15")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, moto, strings.NewReader(form.Encode()))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=testing/20260101/"+testservice.MotoRegion+"/cloudformation/aws4_request")
	reply, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, reply.StatusCode, "%s", body)
	return body
}

// process is a server or an agent, with the settings and the IAM role that the template gives it.
type process struct {
	*recorder
	env    map[string]string
	policy policy
	aws    cloud.Config
	queues *sqs.Transport
}

func start(t *testing.T, moto string, s stack, role string) process {
	k := taskOf(t, s, role)
	p := process{recorder: record(t, moto), env: k.environment(), policy: policyOf(t, s, k.Role)}
	p.aws = cloud.Config{Region: p.env["USHER_AWS_REGION"], Endpoint: p.url}
	err := yaml.Unmarshal([]byte(p.env["USHER_AWS_REGIONS"]), &p.aws.Regions)
	require.NoError(t, err)
	p.queues, err = sqs.New(t.Context(), sqs.Config{
		AWS: p.aws, Prefix: p.env["USHER_SQS_PREFIX"], LargeMessages: p.env["USHER_SQS_LARGE_MESSAGES"], Log: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, p.queues.Close()) })
	return p
}

func TestTheStackOnMoto(t *testing.T) {
	t.Parallel()
	moto := testservice.StartMoto(t).URL
	values := createStorage(t, moto)
	values["QueueRegions"] = farRegion
	s := resolve(t, values)
	server := start(t, moto, s, "server")

	assert.NotContains(t, server.queues.Check(t.Context()).Error(), testservice.MotoRegion, "only the far region lacks queues")
	require.NoError(t, server.queues.OpenQueue(t.Context(), message.ReportsTopic(farRegion)))
	require.NoError(t, server.queues.Check(t.Context()))
	compareQueues(t, moto, values)
	useStorage(t, moto, server)
	require.NoError(t, server.queues.Publish(message.DeadLettersTopic, large("dead")))

	agents := map[string]process{}
	reports := subscribe(t, server, message.ReportsTopic(""))
	for i, role := range roles {
		agent, topic := start(t, moto, s, role), message.AgentTopic(role, role+"-"+strings.Repeat("x", 4*i+1), 1, "")
		agents[role] = agent
		require.NoError(t, server.queues.OpenQueue(t.Context(), topic))
		require.NoError(t, server.queues.Publish(topic, large(role), large(role)))
		assignments := subscribe(t, agent, topic)
		receive(t, assignments, role).Ack()
		receive(t, assignments, role) // left unanswered, and so given back
		require.NoError(t, agent.queues.Publish(message.ReportsTopic(""), large(role)))
		receive(t, reports, role).Ack()
		require.NoError(t, agent.queues.Close())
		require.NoError(t, server.queues.CloseQueue(t.Context(), topic))
	}
	receive(t, subscribe(t, server, message.DeadLettersTopic), "dead")
	require.NoError(t, server.queues.Close())

	t.Run("EachRoleMayDoWhatItDoesAndNoMore", func(t *testing.T) {
		server.fits(t, "server", server.policy, "s3:ListBucket")
		for role, agent := range agents {
			agent.fits(t, role, agent.policy)
		}
	})
	t.Run("EveryCallInTheCodeWasMade", func(t *testing.T) {
		inCode := callsInCode(t)
		assert.Contains(t, inCode, "dynamodb:PutItem")
		// IAM has names of its own for two calls.
		for i, action := range inCode {
			inCode[i] = strings.NewReplacer("s3:ListObjectVersions", "s3:ListBucketVersions", "s3:DeleteObject", "s3:DeleteObjectVersion").Replace(action)
		}
		assert.Subset(t, server.actions(), inCode)
	})
	t.Run("AnAgentCanReachNothingOfAnothers", func(t *testing.T) {
		// All agents send reports. Whatever else a process does, no agent of another role may.
		shared := func(c call) bool {
			return c.resource == values["Reports.Arn"] && (c.action == "sqs:GetQueueUrl" || c.action == "sqs:SendMessage") ||
				c.action == "s3:PutObject" && strings.Contains(c.resource, "/usher-reports/")
		}
		for role, agent := range agents {
			own := agent.seen()
			others := server.seen()
			for _, other := range agents {
				others = append(others, other.seen()...)
			}
			for _, c := range others {
				if !shared(c) && !slices.Contains(own, c) {
					assert.False(t, agent.policy.allows(c), "%s may %s on %s", role, c.action, c.resource)
				}
			}
		}
	})
}

// large returns a message that goes by reference, since SQS cannot carry its body.
func large(id string) *watermill.Message { return watermill.NewMessage(id, []byte("\x00"+id)) }

func subscribe(t *testing.T, p process, topic string) <-chan *watermill.Message {
	messages, err := p.queues.Subscribe(t.Context(), topic)
	require.NoError(t, err)
	return messages
}

func receive(t *testing.T, messages <-chan *watermill.Message, id string) (m *watermill.Message) {
	select {
	case m = <-messages:
		require.Equal(t, large(id).Payload, m.Payload)
	case <-time.After(patience):
		require.FailNow(t, "no message came", id)
	}
	return m
}

// compareQueues checks the template's queues against those that the server has made in the far region.
func compareQueues(t *testing.T, moto string, values map[string]string) {
	attributes := func(region, id string) map[string]string {
		cfg, err := cloud.Config{Endpoint: moto}.Load(t.Context(), region)
		require.NoError(t, err)
		arn := values[id+".Arn"]
		read, err := awssqs.NewFromConfig(cfg).GetQueueAttributes(t.Context(), &awssqs.GetQueueAttributesInput{
			QueueUrl:       new(moto + "/" + account + "/" + arn[strings.LastIndex(arn, ":")+1:]),
			AttributeNames: []types.QueueAttributeName{"MessageRetentionPeriod", "VisibilityTimeout", "RedrivePolicy"},
		})
		require.NoError(t, err)
		return read.Attributes
	}
	for _, id := range []string{"Reports", "DeadLetters"} {
		home, far := attributes(testservice.MotoRegion, id), attributes(farRegion, id)
		for _, name := range []string{"MessageRetentionPeriod", "VisibilityTimeout"} {
			assert.NotEmpty(t, home[name])
			assert.Equal(t, far[name], home[name], "%s of %s", name, id)
		}
		if id == "Reports" {
			assert.JSONEq(t, strings.ReplaceAll(far["RedrivePolicy"], farRegion, testservice.MotoRegion), home["RedrivePolicy"])
		}
	}
}

func useStorage(t *testing.T, moto string, server process) {
	ctx := t.Context()
	cfg, err := server.aws.Load(ctx, "")
	require.NoError(t, err)
	files, err := s3.Open(cfg, server.env["USHER_FILES"])
	require.NoError(t, err)
	require.NoError(t, files.Check(ctx))
	require.NoError(t, files.Put(ctx, "owner", "id", []byte("sealed")))
	content, err := files.Get(ctx, "owner", "id")
	require.NoError(t, err)
	assert.Equal(t, "sealed", string(content))
	require.NoError(t, files.Delete(ctx, "owner"))

	topic, err := cloud.NewTopic(ctx, server.aws, server.env["USHER_ALERTS_SNS_TOPIC_ARN"])
	require.NoError(t, err)
	require.NoError(t, topic.Check(ctx))
	require.NoError(t, topic.Publish(ctx, "A dead letter", []byte("{}")))
	metrics, err := cloud.NewMetrics(ctx, server.aws, server.env["USHER_METRICS_CLOUDWATCH_NAMESPACE"])
	require.NoError(t, err)
	require.NoError(t, metrics.Check(ctx))
	require.NoError(t, metrics.Put(ctx, cloud.Datum{Metric: cloud.DepthMetric, Role: "intake", Value: 1}))

	table := server.env["USHER_DYNAMODB_TABLE"]
	registry := dynamodb.Open(cfg, table)
	require.NoError(t, registry.Check(ctx))
	rebuild := func(agent domain.AgentID) {
		require.NoError(t, registry.Rebuild(ctx, viewsWith(t, files, agent)))
		page, err := registry.Agents(ctx, projections.Paging{})
		require.NoError(t, err)
		require.Len(t, page.Items, 1)
		assert.Equal(t, agent, page.Items[0].ID)
	}
	rebuild("first")
	rebuild("second")
	cfg.BaseEndpoint = &moto // an operator, and not the server, drops the table
	_, err = awsdynamodb.NewFromConfig(cfg).DeleteTable(ctx, &awsdynamodb.DeleteTableInput{TableName: &table})
	require.NoError(t, err)
	rebuild("third")
}

// viewsWith returns the views of a new log in which one agent has registered.
func viewsWith(t *testing.T, files eventstore.Files, agent domain.AgentID) *projections.Views {
	ctx, dir := t.Context(), t.TempDir()
	log, err := sqlite.OpenLog(ctx, filepath.Join(dir, "log.db"))
	require.NoError(t, err)
	keys, err := sqlite.OpenKeys(ctx, filepath.Join(dir, "keys.db"))
	require.NoError(t, err)
	journal, err := eventstore.NewJournal(ctx, log, keys, files)
	require.NoError(t, err)
	views, err := projections.OpenSQLite(ctx, filepath.Join(dir, "views.db"), journal)
	require.NoError(t, err)
	t.Cleanup(func() { _, _, _ = views.Close(), keys.Close(), log.Close() })
	require.NoError(t, journal.Write(ctx, domain.NewStream(domain.KindAgent, string(agent)), domain.Head{}, eventstore.Origin{Time: time.Now(), Actor: "test"},
		domain.AgentRegistered{Role: "intake", Capabilities: []string{"intake"}, MaxLoad: 10, Incarnation: 1}))
	return views
}

// callsInCode returns the AWS operations whose input types the program names, so that no new one escapes this test.
func callsInCode(t *testing.T) (actions []string) {
	require.NoError(t, filepath.WalkDir("..", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == ".." {
			return err
		}
		if entry.IsDir() && (strings.ContainsAny(entry.Name()[:1], "._") || entry.Name() == "testservice" || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err == nil {
			actions = append(actions, callsInFile(file)...)
		}
		return err
	}))
	return actions
}

func callsInFile(file *ast.File) (actions []string) {
	services := map[string]string{}
	for _, spec := range file.Imports {
		if service, ok := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/aws/aws-sdk-go-v2/service/"); ok && spec.Name != nil {
			services[spec.Name.Name] = service
		} else if ok {
			services[service] = service
		}
	}
	for node := range ast.Preorder(file) {
		if use, ok := node.(*ast.SelectorExpr); ok && strings.HasSuffix(use.Sel.Name, "Input") {
			if from, ok := use.X.(*ast.Ident); ok && services[from.Name] != "" {
				actions = append(actions, services[from.Name]+":"+strings.TrimSuffix(use.Sel.Name, "Input"))
			}
		}
	}
	return actions
}
