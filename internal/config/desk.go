package config

type Console struct{}

type Portal struct{}

type Notify struct{}

func (c *Config) checkDesk(requirement) {}
