package config

import (
	"cmp"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"time"
)

// Metrics says where the metrics are pushed, beside being served at /metrics.
type Metrics struct {
	CloudWatch struct {
		Namespace string `yaml:"namespace"`
	} `yaml:"cloudwatch"`
}

// Alerts says when alerts fire, and where they go beside the server's log. A threshold of zero takes its default.
type Alerts struct {
	WebhookURL  string `yaml:"webhook_url"`
	SNSTopicARN string `yaml:"sns_topic_arn"`
	PagerDuty   struct {
		RoutingKey string `yaml:"routing_key"`
		URL        string `yaml:"url"`
	} `yaml:"pagerduty"`
	QueueDepth struct {
		Above int           `yaml:"above"`
		For   time.Duration `yaml:"for"`
	} `yaml:"queue_depth"`
	ErrorRate struct {
		Above     Share `yaml:"above"`
		MinErrors int   `yaml:"min_errors"`
	} `yaml:"error_rate"`
	ResolveAfter time.Duration `yaml:"resolve_after"`
}

// Share is a part of a whole. Zero stands for its default, and so cannot be given.
type Share float64

// UnmarshalText reads 0.05 or 5%.
func (s *Share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		value /= 100
	}
	if *s = Share(value); err != nil || !(value > 0 && value <= 1) {
		return errors.New("give a share above 0 and up to 1, such as 0.05 or 5%")
	}
	return nil
}

// Tracing says where spans go.
type Tracing struct {
	Endpoint    string            `yaml:"endpoint"`
	Headers     map[string]string `yaml:"headers"`
	SampleRatio Share             `yaml:"sample_ratio"`
}

// OrOpenTelemetry takes the endpoint from OpenTelemetry's own variable, if the settings give none.
func (t Tracing) OrOpenTelemetry(getenv func(string) string) Tracing {
	if t.Endpoint == "" && !strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") {
		t.Endpoint = cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), getenv("OTEL_EXPORTER_OTLP_ENDPOINT"))
	}
	return t
}

// Log shapes the log of a server or an agent.
type Log struct {
	Format string `yaml:"format"`
	Level  string `yaml:"level"`
}

var logLevels = map[string]slog.Level{
	"": slog.LevelInfo, "debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "warning": slog.LevelWarn, "error": slog.LevelError,
}

// JSON reports whether entries are JSON, and not key=value pairs.
func (l Log) JSON() bool { return strings.EqualFold(l.Format, "json") }

// Threshold returns the lowest level that is written.
func (l Log) Threshold() slog.Level { return logLevels[strings.ToLower(l.Level)] }

func (c *Config) checkMonitor(require requirement) {
	a := c.Alerts
	require(a.WebhookURL == "" || isURL(a.WebhookURL), "alerts.webhook_url", "must start with http:// or https://")
	require(a.PagerDuty.URL == "" || isURL(a.PagerDuty.URL), "alerts.pagerduty.url", "must start with http:// or https://")
	require(a.PagerDuty.URL == "" || a.PagerDuty.RoutingKey != "", "alerts.pagerduty.url", "needs alerts.pagerduty.routing_key to be set too")
	require(a.QueueDepth.Above >= 0, "alerts.queue_depth.above", "must not be negative")
	require(a.QueueDepth.For >= 0, "alerts.queue_depth.for", "must not be negative")
	require(a.ErrorRate.MinErrors >= 0, "alerts.error_rate.min_errors", "must not be negative")
	require(a.ResolveAfter >= 0, "alerts.resolve_after", "must not be negative")
	require(c.Tracing.Endpoint == "" || isURL(c.Tracing.Endpoint), "tracing.endpoint", "must start with http:// or https://")
	require(c.Log.Format == "" || c.Log.JSON() || strings.EqualFold(c.Log.Format, "text"), "log.format", "must be text or json")
	_, known := logLevels[strings.ToLower(c.Log.Level)]
	require(known, "log.level", "must be debug, info, warn or error")
}
