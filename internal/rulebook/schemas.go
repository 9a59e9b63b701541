package rulebook

import (
	"bytes"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/usher-onboarding/usher/domain"
)

// checkSchemas finds a broken input schema now, and not at the first re-check, when the step is already failing.
func checkSchemas(p domain.Playbook) domain.Faults {
	var faults domain.Faults
	for _, step := range p.Steps {
		if len(step.Input) == 0 {
			continue
		}
		if err := compile(step.Input); err != nil {
			lines := strings.Split(err.Error(), "\n") // the last is the most exact
			faults = append(faults, domain.Fault{
				Place:   []string{"steps", step.Name, "input"},
				Message: "not a JSON Schema: " + strings.TrimLeft(lines[len(lines)-1], " -"),
			})
		}
	}
	return faults
}

func compile(schema domain.Schema) error {
	const location = "usher:///input"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default loader reads files
	if err = compiler.AddResource(location, document); err == nil {
		_, err = compiler.Compile(location)
	}
	return err
}
