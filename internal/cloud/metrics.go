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

// The metrics, and their dimensions. The alarms in deploy/cloudformation.yaml watch DepthMetric.
const (
	DepthMetric     = "queue.depth"
	DurationMetric  = "agent.task.duration_ms"
	ErrorRateMetric = "agent.error_rate"
	LagMetric       = "projection.lag_seconds"

	RoleDimension       = "Role"
	PercentileDimension = "Percentile"
)

var units = map[string]types.StandardUnit{
	DepthMetric: types.StandardUnitCount, DurationMetric: types.StandardUnitMilliseconds,
	ErrorRateMetric: types.StandardUnitNone, LagMetric: types.StandardUnitSeconds,
}

// Datum is one value of a metric. A dimension that is empty is left out.
type Datum struct {
	Metric, Role, Percentile string
	Value                    float64
}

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

// Put publishes values as of now. Include a depth of zero, which scales a role back in.
func (m *Metrics) Put(ctx context.Context, values ...Datum) error {
	ctx, cancel := context.WithTimeout(ctx, CallTimeout)
	defer cancel()
	var data []types.MetricDatum
	for _, v := range values {
		dimensions := []types.Dimension{{Name: new(RoleDimension), Value: &v.Role}, {Name: new(PercentileDimension), Value: &v.Percentile}}
		data = append(data, types.MetricDatum{
			MetricName: &v.Metric, Value: &v.Value, Unit: units[v.Metric],
			Dimensions: slices.DeleteFunc(dimensions, func(d types.Dimension) bool { return *d.Value == "" }),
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
