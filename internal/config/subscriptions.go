package config

type Subscriptions struct{}

func (c *Config) checkSubscriptions(requirement) {}
