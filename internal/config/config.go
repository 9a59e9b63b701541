// Package config reads settings from a file, then from USHER_* variables. Flags go over both.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/yamlfile"
)

// DefaultFile is read if it exists and no other is named.
const DefaultFile = "usher.yaml"

// Config is every setting. docs/configuration.md explains each.
type Config struct {
	Data       string `yaml:"data"`
	Listen     string `yaml:"listen"`
	Sandbox    bool   `yaml:"sandbox"`
	AdminToken string `yaml:"admin_token"`
	Playbook   string `yaml:"playbook"`
	Policy     string `yaml:"policy"`
	MaxBacklog int    `yaml:"max_backlog"`
	// Server and Token are how a process other than the server reaches it.
	Server string `yaml:"server"`
	Token  string `yaml:"token"`

	Agents         Agents                `yaml:"agents"`
	Alerts         Alerts                `yaml:"alerts"`
	Verification   verification.Config   `yaml:"verification"`
	Provisioning   provisioning.Config   `yaml:"provisioning"`
	Communications communications.Config `yaml:"communications"`
}

// Agents configures the agents inside the server, and the checks on all.
type Agents struct {
	Roles          []string      `yaml:"roles"`
	Instances      int           `yaml:"instances"`
	MaxLoad        int           `yaml:"max_load"`
	HealthInterval time.Duration `yaml:"health_interval"`
	DrainTimeout   time.Duration `yaml:"drain_timeout"`
}

// Alerts says where alerts go beside the server's log.
type Alerts struct {
	WebhookURL string `yaml:"webhook_url"`
}

// Roles are the built-in roles.
var Roles = []string{onboarding.RoleIntake, onboarding.RoleVerification, onboarding.RoleProvisioning, onboarding.RoleCommunications}

// Default returns the settings that hold when nothing is set.
func Default() Config {
	return Config{
		Data: "usher-data", Listen: "127.0.0.1:8080", Server: "http://127.0.0.1:8080", MaxBacklog: 100_000,
		Agents: Agents{Roles: slices.Clone(Roles), Instances: 2, MaxLoad: domain.MaxLoad, HealthInterval: 10 * time.Second, DrainTimeout: 25 * time.Second},
	}
}

// Load reads the file at path, or the default file if path is empty, and then the environment.
func Load(path string, getenv func(string) string) (Config, error) {
	cfg := Default()
	if path == "" {
		path = getenv("USHER_CONFIG")
	}
	if path != "" {
		if err := cfg.readFile(path); err != nil {
			return cfg, err
		}
	} else if err := cfg.readFile(DefaultFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return cfg, err
	}
	if err := readEnv(reflect.ValueOf(&cfg).Elem(), "USHER", getenv); err != nil {
		return cfg, err
	}
	return cfg, cfg.check()
}

func (c *Config) readFile(path string) error {
	file, err := yamlfile.Read(path)
	if err != nil {
		return err
	}
	if problems := yamlfile.Check[Config](file); len(problems) > 0 {
		return problems
	}
	if err := file.Root.Decode(c); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// A path in the file means the same from whichever folder the program is run.
	for key, value := range map[string]*string{"data": &c.Data, "playbook": &c.Playbook, "policy": &c.Policy} {
		if _, given := file.Line(key); given == 1 && *value != "" && !filepath.IsAbs(*value) {
			*value = filepath.Join(filepath.Dir(path), *value)
		}
	}
	return nil
}

// readEnv sets each field from the variable that its keys spell, such as USHER_AGENTS_MAX_LOAD.
func readEnv(v reflect.Value, prefix string, getenv func(string) string) error {
	fields := yamlfile.Fields(v.Type())
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, field := prefix+"_"+strings.ToUpper(key), v.FieldByIndex(fields[key].Index)
		switch text := getenv(name); {
		case field.Kind() == reflect.Struct:
			if err := readEnv(field, name, getenv); err != nil {
				return err
			}
		case text == "":
		case field.Kind() == reflect.String:
			field.SetString(text)
		case field.Kind() == reflect.Bool && (text == "0" || text == "1"):
			field.SetBool(text == "1")
		default:
			if field.Kind() == reflect.Slice && !strings.HasPrefix(text, "[") {
				text = "[" + text + "]"
			}
			if yaml.Unmarshal([]byte(text), field.Addr().Interface()) != nil {
				return fmt.Errorf("%s must be %s", name, yamlfile.Describe(field.Type()))
			}
		}
	}
	return nil
}

func (c *Config) check() error {
	const maxInstances = 100
	for _, role := range c.Agents.Roles {
		if !slices.Contains(Roles, role) {
			return fmt.Errorf("agents.roles: %q is not one of %s", role, strings.Join(Roles, ", "))
		}
	}
	c.Agents.Roles = slices.Compact(slices.Sorted(slices.Values(c.Agents.Roles)))
	switch a := c.Agents; {
	case c.MaxBacklog < 1:
		return errors.New("max_backlog must be at least 1")
	case a.Instances < 2 || a.Instances > maxInstances:
		return fmt.Errorf("agents.instances must be from 2, so that a hard retry has a standby, to %d", maxInstances)
	case a.MaxLoad < 1 || a.MaxLoad > domain.MaxLoad:
		return fmt.Errorf("agents.max_load must be from 1 to %d", domain.MaxLoad)
	case a.HealthInterval <= 0 || a.DrainTimeout <= 0:
		return errors.New("agents.health_interval and agents.drain_timeout must be longer than nothing")
	}
	return nil
}
