package domain

// StageOpen reports whether a stage of the service level has yet to end.
func (w Workflow) StageOpen(stage string) bool { return w.running(stage) }
