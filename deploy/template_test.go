package deploy

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/testservice"
)

var roles = config.Roles

// logicalID turns extractor-pdf into ExtractorPdf.
func logicalID(role string) (id string) {
	for word := range strings.SplitSeq(role, "-") {
		id += strings.ToUpper(word[:1]) + word[1:]
	}
	return id
}

func tokenVariable(role string) string {
	return "USHER_AGENTS_TOKENS_" + strings.ToUpper(strings.ReplaceAll(role, "-", "_"))
}

// agentVariables are all the settings that an agent is given, beside its connectors'.
var agentVariables = regexp.MustCompile(`^(USHER_(SERVER|TOKEN|LOG_FORMAT|MESSAGES|SQS_.*|AWS_.*)|AWS_.*)$`)

type service struct {
	TaskDefinition string `yaml:"TaskDefinition"`
	DesiredCount   int    `yaml:"DesiredCount"`
}

type task struct {
	Launcher   string `yaml:"ExecutionRoleArn"`
	Role       string `yaml:"TaskRoleArn"`
	Containers []struct {
		Command     []string `yaml:"Command"`
		HealthCheck struct {
			Command []string `yaml:"Command"`
		} `yaml:"HealthCheck"`
		Environment []pair `yaml:"Environment"`
		Secrets     []pair `yaml:"Secrets"`
	} `yaml:"ContainerDefinitions"`
}

type pair struct {
	Name      string `yaml:"Name"`
	Value     string `yaml:"Value"`
	ValueFrom string `yaml:"ValueFrom"`
}

func byName(pairs []pair) map[string]string {
	values := map[string]string{}
	for _, p := range pairs {
		values[p.Name] = p.Value + p.ValueFrom
	}
	return values
}

// taskOf returns what the service of a role, or of "server", runs.
func taskOf(t *testing.T, s stack, role string) task {
	k := properties[task](t, s, properties[service](t, s, logicalID(role)+"Service").TaskDefinition)
	require.Len(t, k.Containers, 1)
	return k
}

func (k task) environment() map[string]string { return byName(k.Containers[0].Environment) }
func (k task) secrets() map[string]string     { return byName(k.Containers[0].Secrets) }

func TestTemplatePassesCfnLint(t *testing.T) {
	t.Parallel()
	command := []string{testservice.Find(t, "cfn-lint", testservice.CondaAdvice)}
	launcher, err := os.ReadFile(command[0])
	require.NoError(t, err)
	// conda-forge's launcher imports a module that cfn-lint does not have.
	if broken := regexp.MustCompile(`(?s)^#!(\S+)\n.*cfnlint\.__main__`).FindSubmatch(launcher); broken != nil {
		command = []string{string(broken[1]), "-c", "from cfnlint.runner import main; main()"}
	}
	command = append(command, "--regions", testservice.MotoRegion, "--template", templateFile)
	said, err := exec.CommandContext(t.Context(), command[0], command[1:]...).CombinedOutput()
	assert.NoError(t, err, "%s", said)

	info, err := os.Stat(templateFile)
	require.NoError(t, err)
	assert.LessOrEqual(t, info.Size(), int64(51_200), "a larger template must be uploaded to S3 first")
}

func TestEachRoleHasAServiceOfItsOwn(t *testing.T) {
	assert.Len(t, readTemplate(t).Mappings["Roles"], len(roles))

	s := resolve(t, nil)
	server := taskOf(t, s, "server")
	assert.Equal(t, 2, properties[service](t, s, "ServerService").DesiredCount)
	assert.Equal(t, "[]", server.environment()["USHER_AGENTS_ROLES"])
	identities := map[string]bool{server.Role: true, server.Launcher: true}
	for _, role := range roles {
		agent := taskOf(t, s, role)
		assert.Equal(t, []string{"agent", "--role", role, "--listen", "0.0.0.0:8081"}, agent.Containers[0].Command)
		assert.Equal(t, []string{"CMD", "usher", "health", "http://127.0.0.1:8081/health"}, agent.Containers[0].HealthCheck.Command)
		assert.Equal(t, server.secrets()[tokenVariable(role)], agent.secrets()["USHER_TOKEN"], role)
		for name := range agent.environment() {
			assert.Regexp(t, agentVariables, name)
		}
		identities[agent.Role], identities[agent.Launcher] = true, true
	}
	assert.Len(t, identities, 2*(len(roles)+1))
}

func TestATaskCanReadItsOwnSecretsAndNoOthers(t *testing.T) {
	const prefix = "arn:aws:secretsmanager:" + testservice.MotoRegion + ":" + account + ":secret:"
	arns := map[string]string{"EventStoreSecret": prefix + "elsewhere-AbCdEf"}
	s := resolve(t, nil)
	assert.NotContains(t, taskOf(t, s, "server").secrets(), "USHER_EVENTSTORE")
	for id, r := range s {
		if r.Type == "AWS::SecretsManager::Secret" {
			arns[id] = prefix + properties[pair](t, s, id).Name + "-AbCdEf"
		}
	}
	s = resolve(t, arns)
	holders := map[string][]string{}
	for _, role := range append([]string{"server"}, roles...) {
		k := taskOf(t, s, role)
		given := slices.Collect(maps.Values(k.secrets()))
		for id, arn := range arns {
			read := call{action: "secretsmanager:GetSecretValue", resource: arn}
			assert.Equal(t, slices.Contains(given, arn), policyOf(t, s, k.Launcher).allows(read), "%s and %s", role, id)
			assert.False(t, policyOf(t, s, k.Role).allows(read), "%s and %s", role, id)
			if slices.Contains(given, arn) {
				holders[id] = append(holders[id], role)
			}
		}
	}
	for _, role := range roles {
		assert.Equal(t, []string{role}, holders[logicalID(role)+"Settings"])
		assert.Equal(t, []string{"server", role}, holders[logicalID(role)+"Token"])
	}
	for _, id := range []string{"DatabasePassword", "AdminToken", "MasterKey", "EventStoreSecret"} {
		assert.Equal(t, []string{"server"}, holders[id], id)
	}
}

func TestARoleScalesOutAfterFiveMinutesAboveAThousand(t *testing.T) {
	type alarm struct {
		Namespace  string   `yaml:"Namespace"`
		Metric     string   `yaml:"MetricName"`
		Dimensions []pair   `yaml:"Dimensions"`
		Statistic  string   `yaml:"Statistic"`
		Comparison string   `yaml:"ComparisonOperator"`
		Threshold  int      `yaml:"Threshold"`
		Period     int      `yaml:"Period"`
		Periods    int      `yaml:"EvaluationPeriods"`
		Actions    []string `yaml:"AlarmActions"`
	}
	type scaling struct {
		Target string `yaml:"ScalingTargetId"`
		Steps  struct {
			List []struct {
				Change int `yaml:"ScalingAdjustment"`
			} `yaml:"StepAdjustments"`
		} `yaml:"StepScalingPolicyConfiguration"`
	}
	type target struct {
		Service string `yaml:"ResourceId"`
		Least   int    `yaml:"MinCapacity"`
	}
	s := resolve(t, nil)
	for _, role := range roles {
		id := logicalID(role)
		assert.Equal(t, alarm{
			Namespace: taskOf(t, s, "server").environment()["USHER_METRICS_CLOUDWATCH_NAMESPACE"],
			Metric:    cloud.DepthMetric, Dimensions: []pair{{Name: cloud.RoleDimension, Value: role}},
			Statistic: "Minimum", Comparison: "GreaterThanThreshold", Threshold: 1000, Period: 60, Periods: 5, Actions: []string{id + "ScaleOut"},
		}, properties[alarm](t, s, id+"Backlog"))
		out := properties[scaling](t, s, id+"ScaleOut")
		assert.Positive(t, out.Steps.List[0].Change)
		assert.Equal(t, target{Service: "service/Cluster/" + id + "Service.Name", Least: 2}, properties[target](t, s, out.Target))
	}
}
