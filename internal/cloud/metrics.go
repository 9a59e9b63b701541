package cloud

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
)

// The metric of waiting tasks, and its dimension. The alarms in deploy/cloudformation.yaml watch these.
const (
	DepthMetric   = "queue.depth"
	RoleDimension = "Role"
)

const (
	maxDataPerCall   = 1000
	missingNamespace = "check aws.endpoint"
)

var namespacePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._/#: -]{0,254}$`)

// Metrics publishes to one CloudWatch namespace in the home region.
type Metrics struct {
	client    *cloudwatch.Client
	namespace string
}

// NewMetrics calls nothing.
func NewMetrics(ctx context.Context, c Config, namespace string) (*Metrics, error) {
	if !namespacePattern.MatchString(namespace) || strings.HasPrefix(namespace, "AWS/") {
		return nil, fmt.Errorf("%q cannot be a CloudWatch namespace: use letters, digits and . - _ /, and do not start with AWS/", namespace)
	}
	cfg, err := c.Load(ctx, "")
	if err != nil {
		return nil, err
	}
	return &Metrics{client: cloudwatch.NewFromConfig(cfg), namespace: namespace}, nil
}

// PutDepths publishes how many tasks wait for each role. Include the zeros, which scale a role back in.
func (m *Metrics) PutDepths(ctx context.Context, depths map[string]int) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	var data []types.MetricDatum
	for role, depth := range depths {
		data = append(data, types.MetricDatum{
			MetricName: new(DepthMetric), Value: new(float64(depth)), Unit: types.StandardUnitCount,
			Dimensions: []types.Dimension{{Name: new(RoleDimension), Value: &role}},
		})
	}
	for part := range slices.Chunk(data, maxDataPerCall) {
		if _, err := m.client.PutMetricData(ctx, &cloudwatch.PutMetricDataInput{Namespace: &m.namespace, MetricData: part}); err != nil {
			return Explain(err, "publish to CloudWatch namespace "+m.namespace, "cloudwatch:PutMetricData", missingNamespace)
		}
	}
	return nil
}

// Check lists the namespace's metrics, and publishes nothing.
func (m *Metrics) Check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	_, err := m.client.ListMetrics(ctx, &cloudwatch.ListMetricsInput{Namespace: &m.namespace})
	return Explain(err, "CloudWatch namespace "+m.namespace, "cloudwatch:ListMetrics", missingNamespace)
}
