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

// Load reads the file at path, or the default file if path is empty, and then the environment. What is wrong with
// the file comes as yamlfile.Problems.
func Load(path string, getenv func(string) string) (Config, error) {
	cfg := Default()
	file, err := findFile(cmp.Or(path, getenv(envPrefix+"_CONFIG")))
	if err == nil {
		err = cfg.readFile(file)
	}
	if err == nil {
		err = readEnv(reflect.ValueOf(&cfg).Elem(), envPrefix, getenv)
	}
	if err != nil {
		return cfg, err
	}
	cfg.Agents.readTokens(getenv)
	cfg.Intake.readSecrets(getenv)
	var problems yamlfile.Problems
	for _, f := range cfg.check() {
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
		if token := strings.TrimSpace(getenv(variable("agents.tokens." + role))); token != "" {
			if a.Tokens == nil {
				a.Tokens = map[string]string{}
			}
			a.Tokens[role] = token
		}
	}
}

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

// readEnv sets each field from the variable that its keys spell, such as USHER_AGENTS_MAX_LOAD.
func readEnv(v reflect.Value, prefix string, getenv func(string) string) error {
	fields := yamlfile.Fields(v.Type())
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, field := prefix+"_"+strings.ToUpper(key), v.FieldByIndex(fields[key].Index)
		// A line end comes with a value that was read from a file, and belongs to no setting.
		switch text := strings.TrimRight(getenv(name), "\r\n"); {
		case field.Kind() == reflect.Struct:
			if err := readEnv(field, name, getenv); err != nil {
				return err
			}
		case text == "":
		case field.Kind() == reflect.String:
			field.SetString(text)
		case field.Kind() == reflect.Bool && (text == "0" || text == "1"):
			field.SetBool(text == "1")
		default:
			if field.Kind() == reflect.Slice && !strings.HasPrefix(text, "[") {
				text = "[" + text + "]"
			}
			var doc yaml.Node
			if yaml.Unmarshal([]byte(text), &doc) != nil || len(doc.Content) == 0 || !yamlfile.Scan(doc.Content[0], field.Addr().Interface()) {
				return fmt.Errorf("%s must be %s", name, yamlfile.Describe(field.Type()))
			}
		}
	}
	return nil
}
