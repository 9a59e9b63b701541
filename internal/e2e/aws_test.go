package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/testservice"
	"github.com/usher-onboarding/usher/internal/testservice/esdbtest"
)

// These runs have eight processes each, so they do not share the machine with other tests.
func TestTheProductionStackSurvivesKillsAndADatabaseRestart(t *testing.T) {
	t.Run("PostgreSQL", func(t *testing.T) { surviveKills(t, set()) })
	t.Run("EventStoreDB", func(t *testing.T) { surviveKills(t, set("USHER_EVENTSTORE="+esdbtest.Start(t).URL())) })
}

func surviveKills(t *testing.T, log option) {
	const n = 50
	postgres, database := onPostgres(t)
	amazon := onAWS(t)
	outside, connectors := outsideWorld(t)
	leader, standby := replicas(t, database, log, amazon.settings, connectors, roleTokens, roles("[]"), set("USHER_AGENTS_HEALTH_INTERVAL=1s"))
	workers := map[string]*process{}
	for _, role := range onboardingRoles {
		workers[role] = standby.worker(role, "--id", role+"-a")
	}
	for _, role := range onboardingRoles {
		leader.awaitAgent(role+"-a", "IDLE")
	}
	outside.fault("workspace", `{"method": "POST", "delay_ms": 500}`)
	ids := applyAll(t, 0, n, leader, standby)
	await(t, "work to be under way", func() bool { return outside.caught("workspace") > 0 })

	leader.process.kill()
	workers["provisioning"].kill()
	standby.worker("provisioning", "--id", "provisioning-b").logged("the agent has registered") // as a scheduler would
	await(t, "the first account", func() bool { return len(outside.users()) > 0 })
	require.Less(t, len(outside.mail()), n, "the restart comes in mid-run")
	postgres.Restart(testservice.Immediate)

	for _, count := range []int{n / 2, n} {
		await(t, fmt.Sprint(count, " welcomes"), func() bool { return len(outside.mail()) >= count })
	}
	standby.awaitAll(ids)
	outside.provisionedOnce(n)
	assert.LessOrEqual(t, highestLoad(list[event](standby.client, "/v1/events")), 10)
	assert.Contains(t, standby.mustRun("replay", "--all"), "Replayed 50 workflows")
	standby.awaitAgent("provisioning-a", "TERMINATED")
	assert.Empty(t, amazon.queues(testservice.MotoRegion, "usher-agent-provisioning--provisioning-a"), "a queue goes with its agent")
}

func TestDeadLettersReachTheQueueAndTheTopicAndTheRegistryIsRebuilt(t *testing.T) {
	t.Parallel()
	amazon := onAWS(t)
	topics := sns.NewFromConfig(amazon.config(testservice.MotoRegion))
	topic, err := topics.CreateTopic(t.Context(), &sns.CreateTopicInput{Name: new("alerts")})
	require.NoError(t, err)
	pager, err := amazon.sqs().CreateQueue(t.Context(), &sqs.CreateQueueInput{QueueName: new("pager")})
	require.NoError(t, err)
	_, err = topics.Subscribe(t.Context(), &sns.SubscribeInput{
		TopicArn: topic.TopicArn, Protocol: new("sqs"), Endpoint: new(strings.NewReplacer(":sns:", ":sqs:", "alerts", "pager").Replace(*topic.TopicArn)),
	})
	require.NoError(t, err)
	s := serve(t, amazon.settings, quickRetries, roles(strings.Join(onboardingRoles, ",")), set("USHER_ALERTS_SNS_TOPIC_ARN="+*topic.TopicArn))
	dead := amazon.queues(testservice.MotoRegion, "usher-dead-letters")[0]

	s.fault("scim", `{"status": 500, "count": 4}`)
	id := s.apply(application(active))
	s.awaitStatus(id, "completed")
	amazon.awaitMessage(dead, id+".grant_access")
	amazon.awaitMessage(*pager.QueueUrl, id+".grant_access")

	_, err = amazon.sqs().SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: &amazon.queues(testservice.MotoRegion, "usher-reports")[0], MessageBody: new("not a report")})
	require.NoError(t, err)
	amazon.awaitMessage(dead, "not a report")

	assert.Regexp(t, `^(ok .*\n)+$`, s.mustRun("doctor"))
	s.process.kill()
	table := dynamodb.NewFromConfig(amazon.config(testservice.MotoRegion))
	_, err = table.DeleteTable(t.Context(), &dynamodb.DeleteTableInput{TableName: new("agents")})
	require.NoError(t, err)
	assert.Contains(t, s.run("doctor").stdout, "FAIL  DynamoDB: table agents: check dynamodb.table")
	s.mustRun("projections", "rebuild")
	items, err := table.Scan(t.Context(), &dynamodb.ScanInput{TableName: new("agents")})
	require.NoError(t, err)
	assert.Len(t, items.Items, 2*len(onboardingRoles))
}

func TestWorkFailsOverBetweenRegionsUnlessItIsPinned(t *testing.T) {
	t.Parallel()
	const away = "eu-west-1"
	amazon := onAWS(t)
	gate := amazon.Gate(t)
	s := serve(t, amazon.settings, roleTokens, roles("[]"), set("USHER_AWS_REGIONS="+away, fmt.Sprintf("USHER_AWS_ENDPOINTS={%s: %q}", away, gate.URL)))
	s.worker("intake", "--id", "abroad", "--region", away)
	s.worker("intake", "--id", "at-home")
	s.awaitAgent("abroad", "IDLE")
	s.awaitAgent("at-home", "IDLE")
	assert.Len(t, amazon.queues(away, "usher-agent-"), 1)
	intakeBy := func(id string) string {
		s.awaitStep(id, "intake", "completed")
		return s.events(id, "task.completed")[0].Data.Agent
	}
	pinned := func(region string) string { return application(active, fmt.Sprintf(`"pinned_region": %q`, region)) }
	assert.Equal(t, "abroad", intakeBy(s.apply(pinned(away))))
	assert.Equal(t, "at-home", intakeBy(s.apply(pinned(testservice.MotoRegion))))
	assert.Equal(t, "pinned_region", s.send("POST", "/v1/onboardings", pinned("mars-1")).problem(422).field())

	gate.Shut()
	for _, id := range applyAll(t, 1, 4, s) {
		assert.Equal(t, "at-home", intakeBy(id))
	}
	assert.Contains(t, each(s.audit("", "EXPIRE"), reasonOf), "queue_down")
	waiting := s.apply(pinned(away))
	assert.Equal(t, "at-home", intakeBy(s.apply(application(active))))
	assert.Empty(t, s.events(waiting, "task.completed"), "pinned work never leaves its region")
	gate.Open()
	assert.Equal(t, "abroad", intakeBy(waiting))
}
