package config

// Memory configures the index of interactions.
type Memory struct{}
