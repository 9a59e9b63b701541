package provisioning

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// instruction is one thing for a person to do, and the accounts to which it applies.
type instruction struct {
	text  string
	lines []string
}

// ask leaves something to a person. The text may hold {company}, and {key} for the workspace's.
func (w *work) ask(text string, lines ...string) {
	text = strings.NewReplacer("{company}", strconv.Quote(w.intake.Company.Name), "{key}", w.key).Replace(text)

	if name := w.system.name; name != mainAccounts && name != mainWorkspace {
		text = "In " + name + ": " + text
	}
	i := slices.IndexFunc(w.byHand, func(in instruction) bool { return in.text == text })
	if i < 0 {
		i, w.byHand = len(w.byHand), append(w.byHand, instruction{text: text})
	}
	w.byHand[i].lines = append(w.byHand[i].lines, lines...)
}

// askForValues has a person fetch the values that no reply gave, as when the only reply with them was lost.
func (w *work) askForValues(values map[string]string) {
	for _, name := range w.system.gives {
		if values[name] == "" {
			w.ask("The system did not give these values for {company}, so the welcome will lack them. Send the contact any that they need:", "- "+name)
		}
	}
}

// result reports on the given systems alone, so that the parts of a split step do not overwrite each other.
func (j *job) result(systems []*system) (agents.Result, error) {
	var before, after onboarding.Provisioning
	var byHand []string
	for _, s := range systems {
		j.recordedIn(s.name).addTo(&before, s.name)
		j.done[s.name].addTo(&after, s.name)
		for _, in := range j.done[s.name].byHand {
			byHand = append(byHand, strings.Join(append([]string{in.text}, in.lines...), "\n"))
		}
	}
	old, err := agents.Done(onboarding.State{Provisioning: &before})
	if err != nil {
		return agents.Result{}, err
	}
	result, err := agents.Done(onboarding.State{Provisioning: &after})
	if err != nil {
		return agents.Result{}, err
	}
	if len(byHand) > 0 {
		result.Manual = &message.Instruction{Text: strings.Join(byHand, "\n\n")}
	}
	result.Delta, err = replace(old.Delta, result.Delta)
	return result, err
}

func (o outcome) addTo(p *onboarding.Provisioning, system string) {
	if o.workspace != nil && system == mainWorkspace {
		p.Workspace = o.workspace
	} else if o.workspace != nil {
		put(&p.Workspaces, system, *o.workspace)
	}
	if len(o.accounts) > 0 {
		put(&p.Accounts, system, o.accounts)
	}
	if len(o.groups) > 0 {
		put(&p.Groups, system, o.groups)
	}
	if len(o.values) > 0 {
		put(&p.Values, system, o.values)
	}
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}

// replace returns the merge patch that writes next, and takes out whatever else old has. It takes out only the
// members that it knows of, never an object whole, which may also hold another part's.
func replace(old, next json.RawMessage) (json.RawMessage, error) {
	var was, now map[string]json.RawMessage
	if len(old) == 0 || old[0] != '{' {
		return next, nil // nil is written as null
	}
	err := json.Unmarshal(old, &was)
	if err == nil && next != nil {
		err = json.Unmarshal(next, &now)
	}
	for name, value := range was {
		if err == nil {
			value, err = replace(value, now[name])
			put(&now, name, value)
		}
	}
	if err != nil || now == nil {
		return json.RawMessage("{}"), err
	}
	return json.Marshal(now)
}
