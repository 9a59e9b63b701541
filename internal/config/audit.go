package config

import (
	"cmp"
	"strings"
	"time"
)

// Audit configures the signing of the log.
type Audit struct {
	// CheckpointInterval is how long an event may stay unsigned: 10s by default. Each interval in which the log has grown
	// stores a checkpoint of about 250 bytes.
	CheckpointInterval time.Duration `yaml:"checkpoint_interval"`
	// CheckpointFolder gets a copy of each checkpoint.
	CheckpointFolder string `yaml:"checkpoint_folder"`
}

// Interval is CheckpointInterval, or its default.
func (a Audit) Interval() time.Duration { return cmp.Or(a.CheckpointInterval, 10*time.Second) }

func (c *Config) checkAudit(require requirement) {
	require(c.Audit.Interval() >= 100*time.Millisecond, "audit.checkpoint_interval", "must be at least 100ms")
	require(!strings.Contains(c.Audit.CheckpointFolder, "://"), "audit.checkpoint_folder", "must be a folder, and not a URL")
}
