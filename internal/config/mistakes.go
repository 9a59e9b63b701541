package config

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/usher-onboarding/usher/internal/yamlfile"
)

// misplaced finds the settings that stand at the top of the file and belong further in, as when the key above one is
// still a comment, or it is written with dots, as the manual names it.
func (c *Config) misplaced(file yamlfile.File) (problems yamlfile.Problems) {
	top, all := yamlfile.Fields(reflect.TypeFor[Config]()), c.settings()
	for i := 0; file.Root.Kind == yaml.MappingNode && i < len(file.Root.Content); i += 2 {
		key := file.Root.Content[i]
		if _, known := top[key.Value]; known {
			continue
		}
		var parents []string
		for _, s := range all {
			if parent, _, found := strings.Cut(s.name+".", "."+key.Value+"."); found && !slices.Contains(parents, parent) {
				parents = append(parents, parent)
			}
		}
		first, _, dotted := strings.Cut(key.Value, ".")
		problem := yamlfile.Problem{File: file.Name, Line: key.Line}
		if _, known := top[first]; known && dotted {
			problem.Message = fmt.Sprintf("%q has dots: put each key on a line of its own, indented beneath the one before", key.Value)
		} else if len(parents) > 0 {
			problem.Message = fmt.Sprintf("%q belongs beneath %s: indent it there, and remove any # before the keys above it", key.Value, strings.Join(parents, " or "))
		} else {
			continue
		}
		problems = append(problems, problem)
	}
	return problems
}

var reference = regexp.MustCompile(`\$\{(\w+|file:[^}]+)\}`)

// references finds each ${NAME} in the file that nothing would fill in, and that would so become a secret that anyone
// could guess. Only provisioning reads them. A variable or a flag may hold anything.
func (c *Config) references(getenv func(string) string, flags map[string]string) (faults []fault) {
	note := func(setting, value, name string) {
		if reference.MatchString(value) && getenv(name) == "" && flags[setting] == "" {
			faults = append(faults, fault{setting, "has ${...}, which is filled in only under provisioning: leave the line out, and set " + name})
		}
	}
	for _, s := range c.settings() {
		if s.value.Kind() == reflect.String && !strings.HasPrefix(s.name, "provisioning.") {
			note(s.name, s.value.String(), variable(s.name))
		}
	}
	for _, role := range slices.Sorted(maps.Keys(c.Agents.Tokens)) {
		setting, name := agentToken(role), variable("agents.tokens")
		if slices.Contains(Roles, role) {
			name = variable(setting)
		}
		note(setting, c.Agents.Tokens[role], name)
	}
	for _, hook := range slices.Sorted(maps.Keys(c.Intake.Webhooks)) {
		note(webhookSecret(hook), c.Intake.Webhooks[hook].Secret, variable(webhookSecret(hook)))
	}
	return faults
}

// Unread describes each USHER_* variable among NAME=value pairs that is no setting. That is no fault, since other
// programs make such names too: Kubernetes does, for a service called usher.
func (c *Config) Unread(environ []string) (notes []string) {
	known := []string{variable("config")}
	for _, s := range c.settings() {
		known = append(known, variable(s.name))
	}
	for _, role := range Roles {
		known = append(known, variable(agentToken(role)))
	}
	for hook := range c.Intake.Webhooks {
		known = append(known, variable(webhookSecret(hook)))
	}
	for _, pair := range environ {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, envPrefix+"_") && !slices.Contains(known, name) {
			notes = append(notes, name+" is not the variable of any setting: check its spelling")
		}
	}
	return notes
}
