package config

type Audit struct{}

func (c *Config) checkAudit(requirement) {}
