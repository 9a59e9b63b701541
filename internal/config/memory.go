package config

import "github.com/usher-onboarding/usher/projections"

// Memory configures the index of interactions.
type Memory = projections.MemoryConfig
