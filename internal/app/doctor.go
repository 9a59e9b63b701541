package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/api/mailbox"
	"github.com/usher-onboarding/usher/eventstore/s3"
	"github.com/usher-onboarding/usher/internal/alerts"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/rulebook"
	"github.com/usher-onboarding/usher/internal/sqldb"
	"github.com/usher-onboarding/usher/internal/webhook"
)

// checkTimeout bounds each of the doctor's checks.
const checkTimeout = 15 * time.Second

// Finding is the result of one check. Problem says what is wrong and how to mend it.
type Finding struct {
	Check   string `json:"check"`
	OK      bool   `json:"ok"`
	Problem string `json:"problem,omitempty"`
}

// Doctor checks every service that the settings name, all at once. It changes nothing and sends nothing.
func Doctor(ctx context.Context, cfg config.Config) []Finding {
	var cs closers
	defer cs.Close()
	checks := append(storageChecks(cfg), awsChecks(cfg)...)
	checks = append(checks, agents.Probe{Name: "playbook and policy", Run: func(context.Context) error {
		_, err := rulebook.Load(cfg.Playbook, cfg.Policy)
		return err
	}})
	checks = append(checks, mailboxChecks(cfg)...)
	checks = append(checks, monitorChecks(cfg)...)
	if !cfg.Sandbox {
		for _, name := range config.Roles {
			role, err := builtInRole(name, cfg, &cs)
			if err != nil {
				role.Probes = []agents.Probe{{Name: name + " settings", Run: func(context.Context) error { return err }}}
			}
			checks = append(checks, role.Probes...)
		}
	}
	findings := make([]Finding, len(checks))
	var wg sync.WaitGroup
	for i, check := range checks {
		wg.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, checkTimeout)
			defer cancel()
			findings[i] = Finding{Check: check.Name, OK: true}
			if err := check.Run(ctx); err != nil {
				findings[i].OK, findings[i].Problem = false, err.Error()
			}
		})
	}
	wg.Wait()
	return findings
}

func storageChecks(cfg config.Config) (checks []agents.Probe) {
	add := func(name string, run func(context.Context) error) {
		checks = append(checks, agents.Probe{Name: name, Run: run})
	}
	if cfg.Database == "" {
		add("data folder", func(context.Context) error { return checkFolder(cfg.Data, "data") })
	}
	if cfg.Files != "" || cfg.Database != "" {
		add("files", func(ctx context.Context) error {
			files, err := openFiles(ctx, cfg)
			if bucket, ok := files.(*s3.Files); err == nil && ok {
				return bucket.Check(ctx)
			}
			return cmp.Or(err, checkFolder(filesFolder(cfg), "files"))
		})
	}
	if cfg.EventStore != "" {
		add("EventStoreDB", func(ctx context.Context) error {
			var s Stores
			return errors.Join(s.openLog(ctx, cfg, Read), s.Close())
		})
	}
	if _, err := os.Stat(filepath.Join(cfg.Data, keysFile)); err == nil || cfg.Database != "" {
		add("log and keys", func(ctx context.Context) error { return checkStores(ctx, cfg) })
	}
	return checks
}

func checkStores(ctx context.Context, cfg config.Config) (err error) {
	s, err := OpenStores(ctx, cfg, Read)
	if errors.Is(err, sqldb.ErrEmpty) {
		return nil // it can be reached, and the first server makes its tables
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if head, err := s.Log.Head(ctx); err != nil || head == "" {
		return err
	}
	if _, err := s.openJournal(ctx, cfg, Read); err != nil {
		return err
	}
	if err := s.checkFiles(ctx); errors.Is(err, errOtherFiles) {
		return err
	}
	return nil // the check of the files names any other fault
}

// checkFolder tries a write in a folder, or in the nearest one above it that exists.
func checkFolder(dir, setting string) error {
	for {
		f, err := os.CreateTemp(dir, ".doctor-")
		if errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
			continue
		}
		if err == nil {
			_, err = f.WriteString("usher")
			err = errors.Join(err, f.Sync(), f.Close(), os.Remove(f.Name()))
		}
		if err != nil {
			return fmt.Errorf("%s cannot be written to: free some space, let this user write there, or set %s to another folder (%w)", dir, setting, err)
		}
		return nil
	}
}

// checker is an adapter that can check its own service.
type checker interface{ Check(context.Context) error }

func awsChecks(cfg config.Config) (checks []agents.Probe) {
	add := func(name string, used bool, open func(context.Context) (checker, error)) {
		if !used {
			return
		}
		checks = append(checks, agents.Probe{Name: name, Run: func(ctx context.Context) error {
			service, err := open(ctx)
			if err != nil {
				return err
			}
			return service.Check(ctx)
		}})
	}
	add("SQS", cfg.Messages == config.OverSQS, func(ctx context.Context) (checker, error) {
		return openSQS(ctx, cfg, slog.New(slog.DiscardHandler))
	})
	add("DynamoDB", cfg.Registry == config.InDynamoDB, func(ctx context.Context) (checker, error) { return OpenRegistry(ctx, cfg) })
	add("SNS", cfg.Alerts.SNSTopicARN != "", func(ctx context.Context) (checker, error) {
		return cloud.NewTopic(ctx, cfg.AWS, cfg.Alerts.SNSTopicARN)
	})
	add("CloudWatch", cfg.Metrics.CloudWatch.Namespace != "", func(ctx context.Context) (checker, error) {
		return cloud.NewMetrics(ctx, cfg.AWS, cfg.Metrics.CloudWatch.Namespace)
	})
	return checks
}

var routingKeyPattern = regexp.MustCompile(`^[A-Za-z0-9]{32}$`)

// monitorChecks raise no alert, and send no span.
func monitorChecks(cfg config.Config) (checks []agents.Probe) {
	if address := cfg.Alerts.WebhookURL; address != "" {
		checks = append(checks, agents.Probe{Name: "alert webhook", Run: func(ctx context.Context) error {
			return webhook.Reach(ctx, address, "alerts.webhook_url")
		}})
	}
	if pager := cfg.Alerts.PagerDuty; pager.RoutingKey != "" {
		checks = append(checks, agents.Probe{Name: "PagerDuty", Run: func(ctx context.Context) error {
			if !routingKeyPattern.MatchString(pager.RoutingKey) {
				return errors.New("alerts.pagerduty.routing_key is not 32 letters and digits: copy the integration key of an Events API v2 integration")
			}
			return webhook.Reach(ctx, cmp.Or(pager.URL, alerts.PagerDutyURL), "alerts.pagerduty.url")
		}})
	}
	if t := cfg.Tracing.OrOpenTelemetry(os.Getenv); t.Endpoint != "" {
		checks = append(checks, agents.Probe{Name: "trace collector", Run: tracingConfig(t).Check})
	}
	return checks
}

func mailboxChecks(cfg config.Config) []agents.Probe {
	if cfg.Intake.Mailbox.Host == "" {
		return nil
	}
	return []agents.Probe{{Name: "mailbox", Run: func(ctx context.Context) error {
		if err := mailbox.New(cfg.Intake.Mailbox).Check(ctx); err != nil {
			return fmt.Errorf("intake.mailbox: %w", err)
		}
		return nil
	}}}
}
