// Package config reads settings from a file, then from USHER_* variables. Flags go over both.
package config

import (
	"slices"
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

	Agents         Agents                `yaml:"agents"`
	Alerts         Alerts                `yaml:"alerts"`
	Intake         Intake                `yaml:"intake"`
	Verification   verification.Config   `yaml:"verification"`
	Provisioning   provisioning.Config   `yaml:"provisioning"`
	Communications communications.Config `yaml:"communications"`
	Memory         Memory                `yaml:"memory"`
	Documents      Documents             `yaml:"documents"`
	Model          summarizer.Config     `yaml:"model"`

	Audit         Audit         `yaml:"audit"`
	Retention     Retention     `yaml:"retention"`
	Subscriptions Subscriptions `yaml:"subscriptions"`
	Tracing       Tracing       `yaml:"tracing"`
	Log           Log           `yaml:"log"`
	Console       Console       `yaml:"console"`
	Portal        Portal        `yaml:"portal"`
	Notify        Notify        `yaml:"notify"`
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
	}
}
