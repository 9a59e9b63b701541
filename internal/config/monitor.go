package config

// Metrics says where the backlog of each role is published.
type Metrics struct {
	CloudWatch struct {
		Namespace string `yaml:"namespace"`
	} `yaml:"cloudwatch"`
}

// Alerts says where alerts go beside the server's log.
type Alerts struct {
	WebhookURL  string `yaml:"webhook_url"`
	SNSTopicARN string `yaml:"sns_topic_arn"`
}

// Tracing says where spans go.
type Tracing struct{}

// Log shapes the server's log.
type Log struct{}

func (c *Config) checkMonitor(require requirement) {
	require(c.Alerts.WebhookURL == "" || isURL(c.Alerts.WebhookURL), "alerts.webhook_url", "must start with http:// or https://")
}
