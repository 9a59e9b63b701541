package communications

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/communications/internal/calendar"
	"github.com/usher-onboarding/usher/agents/communications/internal/letters"
	"github.com/usher-onboarding/usher/agents/internal/snapshot"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// job is one attempt at one task.
type job struct {
	*agent
	task     agents.Task
	state    onboarding.State
	contact  onboarding.Contact
	language string
	// zone is the contact's, or nil.
	zone *time.Location
	at   time.Time
	// before is the role's part of the snapshot, and after holds the records that replace those in it.
	before, after onboarding.Communications
	raised        []onboarding.RaisedTopic
	// taken is what this attempt has reserved.
	taken []memory.Slot
}

func (a *agent) skill(work func(*job, context.Context) (agents.Result, error)) agents.Skill {
	return func(ctx context.Context, task agents.Task) (agents.Result, error) {
		state, err := snapshot.AfterIntake(task)
		if err != nil {
			return agents.Result{}, err
		}
		j := &job{agent: a, task: task, state: state, contact: state.Intake.Contact, at: a.now().UTC()}
		if state.Communications != nil {
			j.before = *state.Communications
		}
		var stated string
		_ = json.Unmarshal(state.Intake.Custom["language"], &stated) // the integrator may keep anything there
		j.language = cmp.Or(letters.Tag(stated), a.languages[state.Intake.Company.Country])
		j.zone, _ = calendar.Location(j.contact.TimeZone)
		return work(j, ctx)
	}
}

// members is a JSON object.
type members map[string]jsontext.Value

// result writes each record in j.after in place of the earlier one.
func (j *job) result() (agents.Result, error) {
	before, err := records(j.before)
	if err != nil {
		return agents.Result{}, err
	}
	after, err := records(j.after)
	if err != nil {
		return agents.Result{}, err
	}
	for name, record := range after {
		for member := range before[name] {
			if record[member] == nil {
				record[member] = jsontext.Value("null") // a merge patch keeps what it leaves out
			}
		}
	}
	return agents.Done(struct {
		Communications map[string]members `json:"communications,omitempty"`
	}{after})
}

func records(c onboarding.Communications) (byName map[string]members, err error) {
	raw, err := jsonv2.Marshal(c)
	if err == nil {
		err = jsonv2.Unmarshal(raw, &byName)
	}
	return byName, err
}
