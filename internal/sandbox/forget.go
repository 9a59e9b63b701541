package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/usher-onboarding/usher/domain"
)

// Forget removes all that the servers hold, or ever held, of some onboardings. Real systems keep their copies, but the
// sandbox's lie among Usher's own data. Each row names its onboarding, in its key or its Message-ID.
func (s *Sandbox) Forget(ids []domain.WorkflowID) error {
	return errors.Join(s.mail.forget(ids), s.users.forget(ids), s.workspaces.forget(ids))
}

func (t *table[T]) forget(ids []domain.WorkflowID) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines, err := t.store.read(t.list)
	if err != nil {
		return err
	}
	rows, gone := make([]int, len(lines)), map[int]bool{}
	for i, line := range lines {
		var c struct {
			ID int `json:"id"`
		}
		if err := json.Unmarshal(line, &c); err != nil {
			return err
		}
		if rows[i] = c.ID; slices.ContainsFunc(ids, func(id domain.WorkflowID) bool { return bytes.Contains(line, []byte(id)) }) {
			gone[c.ID] = true
		}
	}
	if len(gone) == 0 {
		return nil
	}
	for i, id := range rows {
		if gone[id] {
			lines[i], _ = json.Marshal(change[T]{ID: id}) // a number cannot fail
		}
	}
	if err := t.store.replace(t.list, lines); err != nil {
		return err
	}
	for id := range gone {
		t.apply(change[T]{ID: id})
	}
	return nil
}
