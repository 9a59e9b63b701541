// Package cloud holds what the AWS adapters share, and the small ones: a bucket, a topic and metrics.
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
)

const (
	// CallTimeout bounds one small call, with its retries.
	CallTimeout = 5 * time.Second
	// transferTimeout bounds the transfer of one file, and is the backstop for every other request.
	transferTimeout = time.Minute
	dialTimeout     = 2 * time.Second
	// maxBackoff is short because every caller tries again by itself, and some would rather fail over.
	maxBackoff = 250 * time.Millisecond
	// idleConnections lets every long poll keep its connection.
	idleConnections = 256
)

// Config says where AWS is. Credentials come from the SDK's usual places.
type Config struct {
	// Region is the home region. Without it, the SDK's own setting counts.
	Region string `yaml:"region"`
	// Endpoint replaces AWS's address for every service and region.
	Endpoint string `yaml:"endpoint"`
	// Regions are further regions that have queues.
	Regions []string `yaml:"regions"`
	// Endpoints replaces Endpoint for single regions.
	Endpoints map[string]string `yaml:"endpoints"`
}

// Load returns the SDK's settings for a region, or for the home region if that is empty. It calls nothing.
func (c Config) Load(ctx context.Context, region string) (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTimeout(transferTimeout).
		WithDialerOptions(func(d *net.Dialer) { d.Timeout = dialTimeout }).
		WithTransportOptions(func(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = idleConnections, idleConnections })
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(cmp.Or(region, c.Region)), config.WithHTTPClient(client),
		config.WithLogger(logging.Nop{}), config.WithRetryer(func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxBackoff, o.RateLimiter = maxBackoff, ratelimit.None })
		}))
	if err != nil {
		return aws.Config{}, fmt.Errorf("read the AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return aws.Config{}, errors.New("no AWS region is set: set aws.region (USHER_AWS_REGION), such as eu-west-2")
	}
	if endpoint := cmp.Or(c.Endpoints[cfg.Region], c.Endpoint); endpoint != "" {
		if u, err := url.Parse(endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return aws.Config{}, fmt.Errorf("the AWS endpoint for %s must start with http:// or https://: check aws.endpoint and aws.endpoints", cfg.Region)
		}
		cfg.BaseEndpoint = &endpoint
	}
	return cfg, nil
}

// Explain adds to the error of an AWS call what the operator should do about it. permission is the IAM action that
// the call needs, and missing is the advice for a resource that does not exist. It returns nil for nil.
func Explain(err error, what, permission, missing string) error {
	if err == nil {
		return nil
	}
	advice := "check aws.region and aws.endpoint, and that this machine can reach AWS"
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		switch code := refusal.ErrorCode(); {
		case containsAny(code, "NotFound", "NoSuch", "NonExistent", "DoesNotExist"):
			advice = missing
		case containsAny(code, "Denied", "Forbidden", "Authorization"):
			advice = "allow " + permission + " on it in this process's IAM role"
		case containsAny(code, "Token", "Signature", "AccessKey", "UnrecognizedClient"):
			advice = "renew this process's AWS credentials, and check its clock"
		}
	} else if strings.Contains(err.Error(), "credentials") { // the SDK has no type for this failure
		advice = "give this process an IAM role, AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
	}
	return fmt.Errorf("%s: %s (%w)", what, advice, err)
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
