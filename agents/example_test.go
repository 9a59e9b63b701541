package agents_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/agents"
)

// A role is a set of plain functions, so it can be tried with no server. To put it to work, give it to [agents.New]
// and name it in the playbook.
func ExampleRole() {
	type snapshot struct {
		Intake struct {
			Company struct {
				Country string `json:"country"`
			} `json:"company"`
		} `json:"intake"`
	}
	type account struct {
		Key     string `json:"key"`
		Country string `json:"country"`
	}
	type delta struct {
		Billing account `json:"billing"`
	}
	billing := agents.Role{Name: "billing", Skills: map[string]agents.Skill{
		"open_account": func(_ context.Context, task agents.Task) (agents.Result, error) {
			state, err := agents.Read[snapshot](task)
			if err != nil {
				return agents.Result{}, err
			}
			if state.Intake.Company.Country == "" {
				return agents.Result{}, agents.Permanent("no_country", errors.New("an account needs a country"))
			}
			// Every attempt has the same key, so the billing system can tell a repeat.
			return agents.Done(delta{account{Key: "usher-" + task.WorkflowID, Country: state.Intake.Company.Country}})
		},
	}}

	open := billing.Skills["open_account"]
	result, err := open(context.Background(), agents.Task{WorkflowID: "w1", Snapshot: json.RawMessage(`{"intake":{"company":{"country":"GB"}}}`)})
	fmt.Println(string(result.Delta), result.Confidence, err)
	_, err = open(context.Background(), agents.Task{WorkflowID: "w2", Snapshot: json.RawMessage(`{}`)})
	fmt.Println(err)
	// Output:
	// {"billing":{"key":"usher-w1","country":"GB"}} 1 <nil>
	// an account needs a country
}
