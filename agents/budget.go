package agents

import "sync"

// Budget is the money that one attempt may spend: the workflow's budget, less what earlier steps and attempts have
// cost. The runtime reports what was spent, however the attempt ends. A micro is a millionth of a US dollar.
type Budget struct {
	mu          sync.Mutex
	limitMicros int64
	spentMicros int64
}

// NewBudget returns a budget of which nothing is spent.
func NewBudget(limitMicros int64) *Budget { return &Budget{limitMicros: limitMicros} }

// LeftMicros returns what can still be spent.
func (b *Budget) LeftMicros() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(0, b.limitMicros-b.spentMicros)
}

// SpentMicros returns what has been spent, with calls still in flight at their worst case.
func (b *Budget) SpentMicros() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spentMicros
}

// Reserve counts a call at its worst case before it is made, or reports that the budget cannot bear it. The caller
// settles once it knows the real cost. A call that is never settled stays counted in full.
func (b *Budget) Reserve(worstMicros int64) (settle func(realMicros int64), ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.spentMicros+worstMicros > b.limitMicros {
		return nil, false
	}
	b.spentMicros += worstMicros
	return func(realMicros int64) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.spentMicros += realMicros - worstMicros
	}, true
}
