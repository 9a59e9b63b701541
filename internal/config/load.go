package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/usher-onboarding/usher/internal/yamlfile"
)

const envPrefix = "USHER"

// FlagError is a wrong value in a flag.
type FlagError struct{ error }

// Load reads the file at path, or the default file if path is empty, then the environment, and then the flags, by
// their settings' names. Only the result is checked. What is wrong with the file comes as yamlfile.Problems.
func Load(path string, getenv func(string) string, flags map[string]string) (Config, error) {
	cfg := Default()
	file, err := findFile(cmp.Or(path, getenv(envPrefix+"_CONFIG")))
	if err == nil {
		err = cfg.readFile(file)
	}
	if err == nil {
		err = cfg.override(getenv, flags)
	}
	if err != nil {
		return cfg, err
	}
	cfg.Agents.readTokens(getenv)
	cfg.Intake.readSecrets(getenv)
	var problems yamlfile.Problems
	for _, f := range append(cfg.references(getenv, flags), cfg.check()...) {
		if _, flagged := flags[f.setting]; flagged {
			return cfg, FlagError{fmt.Errorf("--%s %s", f.setting, f.rule)}
		}
		if name := variable(f.setting); getenv(name) != "" {
			return cfg, fmt.Errorf("%s: %s %s", name, f.setting, f.rule)
		}
		line, _ := file.Line(strings.Split(f.setting, ".")...)
		problems = append(problems, yamlfile.Problem{File: file.Name, Line: line, Message: f.setting + " " + f.rule})
	}
	if len(problems) > 0 {
		return cfg, problems
	}
	cfg.Agents.Roles = slices.Compact(slices.Sorted(slices.Values(cfg.Agents.Roles)))
	cfg.PublicURL = asOrigin(cfg.PublicURL)
	cfg.Communications.PublicURL = cfg.PublicURL
	return cfg, nil
}

// readTokens takes each built-in role's token from its variable, such as USHER_AGENTS_TOKENS_INTAKE.
func (a *Agents) readTokens(getenv func(string) string) {
	for _, role := range Roles {
		if token := strings.TrimSpace(getenv(variable(agentToken(role)))); token != "" {
			if a.Tokens == nil {
				a.Tokens = map[string]string{}
			}
			a.Tokens[role] = token
		}
	}
}

func agentToken(role string) string { return "agents.tokens." + role }

// variable returns the name of a setting in the environment.
func variable(setting string) string {
	return envPrefix + "_" + strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(setting))
}

func findFile(path string) (yamlfile.File, error) {
	file, err := yamlfile.Read(cmp.Or(path, DefaultFile))
	if path != "" || !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	for _, nearMiss := range []string{"usher.yml", DefaultFile + ".txt"} {
		if _, err := os.Stat(nearMiss); err == nil {
			return file, fmt.Errorf("%s would be ignored: rename it to %s, or name it with --config", nearMiss, DefaultFile)
		}
	}
	return yamlfile.Parse(DefaultFile, nil)
}

func (c *Config) readFile(file yamlfile.File) error {
	if problems := c.misplaced(file); len(problems) > 0 {
		return problems
	}
	if problems := yamlfile.Check[Config](file); len(problems) > 0 {
		return problems
	}
	if err := yamlfile.Decode(file, c); err != nil {
		return err
	}
	return c.anchorPaths(file)
}

// anchorPaths makes a path in the file mean the same from whichever folder the program is run.
func (c *Config) anchorPaths(file yamlfile.File) error {
	lists := &c.Verification.Sanctions
	paths := map[string]*string{
		"data": &c.Data, "playbook": &c.Playbook, "policy": &c.Policy, "files": &c.Files, "intake.mailbox.ca_file": &c.Intake.Mailbox.CAFile,
		"audit.checkpoint_folder": &c.Audit.CheckpointFolder, "communications.templates": &c.Communications.Templates, "documents.cache": &c.Documents.Cache,
		"verification.sanctions.ofac": &lists.OFAC, "verification.sanctions.opensanctions": &lists.OpenSanctions, "verification.sanctions.cache": &lists.Cache,
	}
	for key, value := range paths {
		keys := strings.Split(key, ".")
		if _, given := file.Line(keys...); given < len(keys) || *value == "" || filepath.IsAbs(*value) || strings.Contains(*value, "://") {
			continue
		}
		base := filepath.Dir(file.Name)
		if rest, inHome := strings.CutPrefix(*value, "~/"); inHome {
			home, err := os.UserHomeDir()
			if err != nil {
				return fmt.Errorf("%s: %s: %w", file.Name, key, err)
			}
			base, *value = home, rest
		}
		*value = filepath.Join(base, *value)
	}
	return nil
}

// setting is one value of a Config, with its dotted keys.
type setting struct {
	name  string
	value reflect.Value
}

// settings lists the values in the order of their names. A list or a table is one value.
func (c *Config) settings() (all []setting) {
	var walk func(prefix string, v reflect.Value)
	walk = func(prefix string, v reflect.Value) {
		fields := yamlfile.Fields(v.Type())
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if field := v.FieldByIndex(fields[key].Index); field.Kind() == reflect.Struct {
				walk(prefix+key+".", field)
			} else {
				all = append(all, setting{prefix + key, field})
			}
		}
	}
	walk("", reflect.ValueOf(c).Elem())
	return all
}

// override sets each setting from its flag, or else from the variable that its keys spell, such as USHER_AGENTS_MAX_LOAD.
func (c *Config) override(getenv func(string) string, flags map[string]string) error {
	for _, s := range c.settings() {
		// A line end comes with a value that was read from a file, and belongs to no setting.
		source, text := variable(s.name), strings.TrimRight(getenv(variable(s.name)), "\r\n")
		if given, flagged := flags[s.name]; flagged {
			source, text = "--"+s.name, given
		} else if text == "" {
			continue
		}
		if !scan(text, s.value) {
			return fmt.Errorf("%s must be %s", source, yamlfile.Describe(s.value.Type()))
		}
	}
	return nil
}

func scan(text string, into reflect.Value) bool {
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
		return true
	case into.Kind() == reflect.Bool && (text == "0" || text == "1"):
		into.SetBool(text == "1")
		return true
	case into.Kind() == reflect.Slice && !strings.HasPrefix(text, "["):
		text = "[" + text + "]"
	}
	var doc yaml.Node
	return yaml.Unmarshal([]byte(text), &doc) == nil && len(doc.Content) > 0 && yamlfile.Scan(doc.Content[0], into.Addr().Interface())
}
