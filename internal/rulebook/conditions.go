package rulebook

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/yamlfile"
)

// checkConditions finds conditions on paths that can hold nothing when they are evaluated. A missing value is no
// error at run time, so one slip of the keyboard would otherwise skip an approval for every client.
func checkConditions(p domain.Playbook) domain.Faults {
	var faults domain.Faults
	before := p.Before()
	for _, step := range p.Steps {
		for _, path := range conditionPaths(step.When) {
			if message := unfilled(p, before[step.Name], path); message != "" {
				faults = append(faults, domain.Fault{Place: []string{"steps", step.Name, "when", "path"}, Message: message})
			}
		}
	}
	return faults
}

func conditionPaths(c *domain.Condition) (paths []string) {
	if c == nil {
		return nil
	}
	if c.Path != "" {
		paths = append(paths, c.Path)
	}
	for _, inner := range slices.Concat(c.All, c.Any) {
		paths = append(paths, conditionPaths(&inner)...)
	}
	return append(paths, conditionPaths(c.Not)...)
}

// unfilled says why a path has no value after the given steps, or returns "" if it may have one.
func unfilled(p domain.Playbook, earlier []string, path string) string {
	root, _, _ := strings.Cut(path, ".")
	builtIn := slices.Contains([]string{"application", "attachments", "corrections", "decisions", "question"}, root)
	overlaps := func(other string) bool {
		return strings.HasPrefix(path+".", other+".") || strings.HasPrefix(other, path+".")
	}
	for _, step := range p.Steps {
		writes := step.Writes
		if len(writes) == 0 {
			writes = p.Roles[step.Role].Writes
		}
		if slices.Contains(earlier, step.Name) && slices.ContainsFunc(writes, overlaps) {
			if step.Capability != onboarding.CanIntake || root != "intake" {
				return "" // what an agent writes within its paths is its own affair
			}
			builtIn = true
		}
	}
	if !builtIn {
		return fmt.Sprintf("no step that this one needs writes %q", path)
	}
	return outsideState(path)
}

// outsideState follows a path through the types of the state.
func outsideState(path string) string {
	t := reflect.TypeFor[onboarding.State]()
	for name := range strings.SplitSeq(path, ".") {
		if t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() == reflect.Map || t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 {
			return "" // any name may be there
		}
		if t.Kind() != reflect.Struct {
			return fmt.Sprintf("%q leads nowhere: a path cannot reach into a list or a single value", path)
		}
		members := map[string]reflect.Type{}
		for _, field := range reflect.VisibleFields(t) {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				members[key] = field.Type
			}
		}
		if t = members[name]; t == nil {
			return fmt.Sprintf("there is no %q in %q: %s", name, path, yamlfile.Suggest(name, slices.Sorted(maps.Keys(members))))
		}
	}
	return ""
}
