package verification

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/address"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const maxDetailRunes = 1000

// recheck tells a step that failed because of its input from one that failed because of the outside world.
// The input is sound unless a check contradicts it, or its schema cannot be applied.
func recheck(_ context.Context, task agents.Task) (agents.Result, error) {
	if task.Step == "" {
		return agents.Result{}, agents.Permanent("bad_task", errors.New("the re-check names no step"))
	}
	schema, schemaErr := againstSchema(task)
	if schemaErr != nil {
		schema = recheckFinding(message.NotRun, "The step's schema cannot be used: "+schemaErr.Error())
	}
	evidence := againstEvidence(task)
	schema.Name, evidence.Name = "input_schema", "input_evidence"

	findings := []onboarding.Finding{schema, evidence}
	result, err := agents.Done(onboarding.State{Verification: &onboarding.Findings{
		Rechecks: map[string][]onboarding.Finding{task.Step: findings},
	}})
	result.Checks = clearChecks(findings)
	if schemaErr != nil || schema.Outcome == message.Contradicted || evidence.Outcome == message.Contradicted {
		result.Confidence = 0
	}
	return result, err
}

func recheckFinding(outcome message.Verdict, detail string) onboarding.Finding {
	if runes := []rune(detail); len(runes) > maxDetailRunes {
		detail = string(runes[:maxDetailRunes]) + "…"
	}
	return onboarding.Finding{Outcome: outcome, Detail: detail}
}

func againstSchema(task agents.Task) (onboarding.Finding, error) {
	if len(task.InputSchema) == 0 || string(task.InputSchema) == "null" {
		return recheckFinding(message.NotRun, "The step has no input schema."), nil
	}
	schema, err := compile(task.InputSchema)
	if err != nil {
		return onboarding.Finding{}, err
	}
	input, err := jsonschema.UnmarshalJSON(bytes.NewReader(task.Snapshot))
	if err == nil {
		err = schema.Validate(input)
	}
	if err != nil {
		return recheckFinding(message.Contradicted, "The input does not meet the step's schema: "+err.Error()), nil //nolint:nilerr // it is the finding
	}
	return recheckFinding(message.Confirmed, "The input meets the step's schema."), nil
}

func compile(raw []byte) (*jsonschema.Schema, error) {
	const location = "usher:///input-schema"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default loader reads files
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	return compiler.Compile(location)
}

func againstEvidence(task agents.Task) onboarding.Finding {
	state, err := agents.Read[onboarding.State](task)
	if err != nil {
		return recheckFinding(message.Contradicted, "The input does not have the shape of an onboarding: "+err.Error())
	}
	record := state.Application
	if state.Intake != nil {
		record = &state.Intake.Application
	}
	if record == nil {
		return recheckFinding(message.NotRun, "The input holds no client record to compare.")
	}
	var faults []string
	sound := "The email addresses are usable. There are no findings to compare the company with."
	if state.Intake != nil && state.Verification != nil && state.Verification.Business != nil {
		sound = "The company's number and name are the ones that were examined, and the email addresses are usable."
		for _, f := range state.Verification.Business.Checks {
			switch {
			case f.Name == checkExists && f.Claimed != record.Company.RegistrationNumber:
				faults = append(faults, "company.registration_number is not the one that was examined")
			case f.Name == checkName && f.Claimed != record.Company.Name:
				faults = append(faults, "company.name is not the one that was examined")
			}
		}
	}
	if _, _, ok := address.Email(record.Contact.Email); !ok {
		faults = append(faults, "contact.email is not a usable address")
	}
	for i, user := range record.Users {
		if _, _, ok := address.Email(user.Email); !ok {
			faults = append(faults, fmt.Sprintf("users[%d].email is not a usable address", i))
		}
	}
	if len(faults) > 0 {
		return recheckFinding(message.Contradicted, strings.Join(faults, "; ")+".")
	}
	return recheckFinding(message.Confirmed, sound)
}
