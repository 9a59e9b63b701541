// Package config reads settings from a file, then from USHER_* variables, and then from flags.
package config

import (
	_ "embed" // the starter file
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/agents/summarizer"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/cloud"
	"github.com/usher-onboarding/usher/projections"
)

// DefaultFile is read if it exists and no other is named.
const DefaultFile = "usher.yaml"

// Starter is a settings file in which every line is a comment. A # and one space begin prose, and any other line is a setting.
//
//go:embed starter.yaml
var Starter string

// Config is every setting. docs/configuration.md explains each.
type Config struct {
	Data       string `yaml:"data"`
	Listen     string `yaml:"listen"`
	Sandbox    bool   `yaml:"sandbox"`
	AdminToken string `yaml:"admin_token"`
	Playbook   string `yaml:"playbook"`
	Policy     string `yaml:"policy"`
	MaxBacklog int    `yaml:"max_backlog"`

	// Each back end is chosen by itself. With none of them set, everything is in the data folder.
	Database     string `yaml:"database"`
	KeysDatabase string `yaml:"keys_database"`
	EventStore   string `yaml:"eventstore"`
	Files        string `yaml:"files"`
	Messages     string `yaml:"messages"`
	Registry     string `yaml:"registry"`
	// MasterKey wraps the keys. Any that follow it, behind commas, only unwrap.
	MasterKey string `yaml:"master_key"`
	// PublicURL is how people's browsers reach the service, for links and for sign-in.
	PublicURL string `yaml:"public_url"`
	// Advertise is how other replicas reach this one.
	Advertise string       `yaml:"advertise"`
	AWS       cloud.Config `yaml:"aws"`
	SQS       SQS          `yaml:"sqs"`
	DynamoDB  DynamoDB     `yaml:"dynamodb"`
	Metrics   Metrics      `yaml:"metrics"`

	// Server and Token are how a process other than the server reaches it.
	Server string `yaml:"server"`
	Token  string `yaml:"token"`

	Agents         Agents                   `yaml:"agents"`
	Alerts         Alerts                   `yaml:"alerts"`
	Intake         Intake                   `yaml:"intake"`
	Verification   verification.Config      `yaml:"verification"`
	Provisioning   provisioning.Config      `yaml:"provisioning"`
	Communications communications.Config    `yaml:"communications"`
	Memory         projections.MemoryConfig `yaml:"memory"`
	Documents      Documents                `yaml:"documents"`
	Model          summarizer.Config        `yaml:"model"`

	Audit         Audit         `yaml:"audit"`
	Retention     Retention     `yaml:"retention"`
	Subscriptions Subscriptions `yaml:"subscriptions"`
	Tracing       Tracing       `yaml:"tracing"`
	Log           Log           `yaml:"log"`
	Console       Console       `yaml:"console"`
	Portal        Portal        `yaml:"portal"`
	Notify        Notify        `yaml:"notify"`
}

// MasterKeys returns the secrets in the setting master_key.
func (c *Config) MasterKeys() []string { return SplitSecrets(c.MasterKey) }

// SplitSecrets reads a list of secrets, as an editor may have saved it.
func SplitSecrets(text string) []string {
	return strings.Fields(strings.NewReplacer(",", " ", "\uFEFF", " ").Replace(text))
}

// Documents configures the document pipeline.
type Documents struct {
	BudgetUSD float64 `yaml:"budget_usd"`
	// Tesseract is the OCR program, and Cache a folder for the PDF reader's machine code.
	Tesseract string `yaml:"tesseract"`
	Cache     string `yaml:"cache"`
}

// Agents configures the agents inside the server, and the checks on all.
type Agents struct {
	Roles          []string      `yaml:"roles"`
	Instances      int           `yaml:"instances"`
	MaxLoad        int           `yaml:"max_load"`
	HealthInterval time.Duration `yaml:"health_interval"`
	DrainTimeout   time.Duration `yaml:"drain_timeout"`
	// Region is where the queues of this process's agents are.
	Region string `yaml:"region"`
	// Tokens holds, by role, tokens that agents may use beside those from usher token.
	Tokens map[string]string `yaml:"tokens"`
}

// The choices for Messages and Registry.
const (
	InProcess  = "local"
	OverSQS    = "sqs"
	InDatabase = "database"
	InDynamoDB = "dynamodb"
)

// SQS names the queues.
type SQS struct {
	Prefix        string `yaml:"prefix"`
	LargeMessages string `yaml:"large_messages"`
}

// DynamoDB names the registry's table.
type DynamoDB struct {
	Table string `yaml:"table"`
}

// Audit configures the signing of the log.
type Audit struct {
	// CheckpointInterval is how long an event may stay unsigned. Each interval in which the log has grown stores a
	// checkpoint of about 250 bytes.
	CheckpointInterval time.Duration `yaml:"checkpoint_interval"`
	// CheckpointFolder gets a copy of each checkpoint.
	CheckpointFolder string `yaml:"checkpoint_folder"`
}

// Retention says how long after the last thing that happened to it something is erased. What has no period is kept.
type Retention struct {
	// Completed, Rejected and Cancelled are for clients, by how their first onboarding ended.
	Completed domain.Duration `yaml:"completed"`
	Rejected  domain.Duration `yaml:"rejected"`
	Cancelled domain.Duration `yaml:"cancelled"`
	// Unattached is for the documents and inbox items that belong to no client.
	Unattached domain.Duration `yaml:"unattached"`
}

// Subscriptions shapes the delivery of webhooks. A time that is left at zero has its default.
type Subscriptions struct {
	// Allow holds the private addresses and networks to which webhooks may go.
	Allow      []string      `yaml:"allow"`
	Timeout    time.Duration `yaml:"timeout"`
	FirstRetry time.Duration `yaml:"first_retry"`
	MaxRetry   time.Duration `yaml:"max_retry"`
}

// DocumentRoles are the roles of the document pipeline.
var DocumentRoles = []string{
	document.RolePDF, document.RoleHTML, document.RoleImage, document.RoleType, document.RoleLanguage, document.RoleSummary, document.RoleQuality,
}

// Roles are the built-in roles.
var Roles = append([]string{onboarding.RoleIntake, onboarding.RoleVerification, onboarding.RoleProvisioning, onboarding.RoleCommunications}, DocumentRoles...)

// Default returns the settings that hold when nothing is set.
func Default() Config {
	return Config{
		Data: "usher-data", Listen: "127.0.0.1:8080", Server: "http://127.0.0.1:8080", MaxBacklog: 100_000,
		Documents: Documents{BudgetUSD: message.USD(document.DefaultBudgetMicros)},
		Messages:  InProcess, Registry: InDatabase, SQS: SQS{Prefix: "usher"}, DynamoDB: DynamoDB{Table: "agents"},
		Agents: Agents{Roles: slices.Clone(Roles), Instances: 2, MaxLoad: domain.MaxLoad, HealthInterval: 10 * time.Second, DrainTimeout: 25 * time.Second},
		Audit:  Audit{CheckpointInterval: 10 * time.Second}, Console: Console{SessionLife: 12 * time.Hour},
		Portal: Portal{PerAddress: 5, Total: 100}, Notify: Notify{Every: 30 * time.Second},
	}
}
