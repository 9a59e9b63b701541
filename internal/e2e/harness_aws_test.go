package e2e

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
)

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
