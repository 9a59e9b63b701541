package cloud_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/testservice"
)

func TestExplain(t *testing.T) {
	assert.NoError(t, cloud.Explain(nil, "thing", "x:Do", "make it"))
	for advice, cause := range map[string]error{
		"make it":                  &smithy.GenericAPIError{Code: "NoSuchBucket"},
		"allow x:Do":               &smithy.GenericAPIError{Code: "AccessDeniedException"},
		"renew":                    &smithy.GenericAPIError{Code: "ExpiredToken"},
		"give this process an IAM": errors.New("get identity: get credentials: failed to refresh cached credentials"),
		"check aws.region":         errors.New("connection refused"),
	} {
		err := cloud.Explain(cause, "thing", "x:Do", "make it")
		assert.ErrorContains(t, err, "thing: "+advice)
		assert.ErrorIs(t, err, cause)
	}
}

func TestOnMoto(t *testing.T) {
	moto := testservice.StartMoto(t)
	c := cloud.Config{Region: "eu-west-2", Endpoint: moto.URL}
	t.Run("Load", func(t *testing.T) { testLoad(t, c, moto.Gate(t).URL) })
	t.Run("BucketInAnotherRegion", func(t *testing.T) { testBucketInAnotherRegion(t, c, moto.NewBucket(t)) })
	t.Run("Topic", func(t *testing.T) { testTopic(t, c) })
	t.Run("Metrics", func(t *testing.T) { testMetrics(t, c, moto.Gate(t)) })
}

func load(t *testing.T, c cloud.Config, region string) aws.Config {
	cfg, err := c.Load(t.Context(), region)
	require.NoError(t, err)
	return cfg
}

func testLoad(t *testing.T, c cloud.Config, other string) {
	c.Endpoints = map[string]string{"us-west-2": other, "eu-north-1": "127.0.0.1:1"}
	assert.Equal(t, "eu-west-2", load(t, c, "").Region)
	assert.Equal(t, c.Endpoint, *load(t, c, "").BaseEndpoint)
	assert.Equal(t, other, *load(t, c, "us-west-2").BaseEndpoint)
	_, err := c.Load(t.Context(), "eu-north-1")
	assert.ErrorContains(t, err, "must start with http://")

	c.Region = ""
	assert.Equal(t, testservice.MotoRegion, load(t, c, "").Region)
	t.Setenv("AWS_REGION", "")
	t.Setenv("AWS_DEFAULT_REGION", "")
	_, err = c.Load(t.Context(), "")
	assert.ErrorContains(t, err, "set aws.region")
}

// moto serves a bucket in every region, so a server in front of it answers as S3 does.
func testBucketInAnotherRegion(t *testing.T, c cloud.Config, name string) {
	target, err := url.Parse(c.Endpoint)
	require.NoError(t, err)
	var misdirected atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "/"+testservice.MotoRegion+"/s3/") {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
			return
		}
		misdirected.Add(1)
		w.Header().Set("X-Amz-Bucket-Region", testservice.MotoRegion)
		http.Error(w, "<Error><Code>PermanentRedirect</Code></Error>", http.StatusMovedPermanently)
	}))
	defer server.Close()
	c.Endpoint = server.URL
	writer, err := cloud.OpenBucket(load(t, c, ""), name)
	require.NoError(t, err)
	reader, err := cloud.OpenBucket(load(t, c, ""), name)
	require.NoError(t, err)
	for _, content := range []string{"first", "second"} {
		require.NoError(t, writer.Put(t.Context(), content, []byte(content)))
		got, err := reader.Get(t.Context(), content, 100)
		require.NoError(t, err)
		assert.Equal(t, content, string(got))
	}
	assert.EqualValues(t, 2, misdirected.Load(), "each learns the region once")
}

func testTopic(t *testing.T, c cloud.Config) {
	ctx, cfg := t.Context(), load(t, c, "us-west-2") // not the home region
	topics, queues := sns.NewFromConfig(cfg), sqs.NewFromConfig(cfg)
	created, err := topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: new("alerts")})
	require.NoError(t, err)
	inbox, err := queues.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new("alerts")})
	require.NoError(t, err)
	inboxARN := strings.Replace(*created.TopicArn, ":sns:", ":sqs:", 1)
	_, err = topics.Subscribe(ctx, &sns.SubscribeInput{TopicArn: created.TopicArn, Protocol: new("sqs"), Endpoint: &inboxARN})
	require.NoError(t, err)

	topic, err := cloud.NewTopic(ctx, c, *created.TopicArn)
	require.NoError(t, err)
	require.NoError(t, topic.Check(ctx))
	require.NoError(t, topic.Publish(ctx, " Zoë's\ntask "+strings.Repeat("x", 200), []byte(`{"kind":"dead_letter"}`)))
	received, err := queues.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: inbox.QueueUrl, WaitTimeSeconds: 20, MaxNumberOfMessages: 10})
	require.NoError(t, err)
	require.Len(t, received.Messages, 1)
	var notice struct{ Subject, Message string }
	require.NoError(t, json.Unmarshal([]byte(*received.Messages[0].Body), &notice))
	assert.Equal(t, "Zo?'s task "+strings.Repeat("x", 88), notice.Subject)
	assert.JSONEq(t, `{"kind":"dead_letter"}`, notice.Message)

	topic, err = cloud.NewTopic(ctx, c, *created.TopicArn+"-not")
	require.NoError(t, err)
	assert.ErrorContains(t, topic.Check(ctx), "create the topic")
	assert.ErrorContains(t, topic.Publish(ctx, "", []byte("text")), "create the topic")
	for _, bad := range []string{"alerts", inboxARN} {
		_, err = cloud.NewTopic(ctx, c, bad)
		assert.ErrorContains(t, err, "arn:aws:sns:REGION")
	}
}

func testMetrics(t *testing.T, c cloud.Config, gate *testservice.Gate) {
	c.Endpoint = gate.URL
	ctx, want := t.Context(), map[string]int{"intake": 1500, "verification": 0}
	metrics, err := cloud.NewMetrics(ctx, c, "Usher/test")
	require.NoError(t, err)
	require.NoError(t, metrics.Check(ctx))
	require.NoError(t, metrics.Put(ctx))
	var depths []cloud.Datum
	for role, depth := range want {
		depths = append(depths, cloud.Datum{Metric: cloud.DepthMetric, Role: role, Value: float64(depth)})
	}
	require.NoError(t, metrics.Put(ctx, depths...))
	for role, depth := range want {
		got, err := cloudwatch.NewFromConfig(load(t, c, "")).GetMetricStatistics(ctx, &cloudwatch.GetMetricStatisticsInput{
			Namespace: new("Usher/test"), MetricName: new("queue.depth"), Dimensions: []types.Dimension{{Name: new("Role"), Value: &role}},
			StartTime: new(time.Now().Add(-time.Hour)), EndTime: new(time.Now().Add(time.Hour)), Period: new(int32(7200)),
			Statistics: []types.Statistic{types.StatisticMaximum},
		})
		require.NoError(t, err)
		require.Len(t, got.Datapoints, 1)
		assert.Equal(t, float64(depth), aws.ToFloat64(got.Datapoints[0].Maximum), role)
	}
	gate.Shut()
	assert.ErrorContains(t, metrics.Check(ctx), "can reach AWS")
	assert.ErrorContains(t, metrics.Put(ctx, depths...), "can reach AWS")
	_, err = cloud.NewMetrics(ctx, c, "AWS/SQS")
	assert.ErrorContains(t, err, "do not start with AWS/")
}
