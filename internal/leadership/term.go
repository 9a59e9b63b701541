package leadership

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Why a term ends.
var (
	errExpired  = errors.New("the lease was not renewed in time")
	errTaken    = errors.New("another replica has taken the lease")
	errReleased = errors.New("the lease was released")
)

// term is one unbroken tenure of the lease.
type term struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	expiry *time.Timer

	mu       sync.Mutex
	deadline time.Time
}

// beginTerm keeps the values of ctx, and not its end.
func beginTerm(ctx context.Context, deadline time.Time) *term {
	t := &term{deadline: deadline}
	t.ctx, t.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	t.expiry = time.AfterFunc(time.Until(deadline), func() { t.cancel(errExpired) })
	return t
}

func (t *term) held() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.ctx.Err() == nil && time.Now().Before(t.deadline)
}

// extend moves the deadline, unless it has passed: someone may have seen that already.
func (t *term) extend(deadline time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Now().Before(t.deadline) {
		t.deadline = deadline
		t.expiry.Reset(time.Until(deadline))
	}
}

func (t *term) end(cause error) {
	t.cancel(cause)
	t.expiry.Stop()
}
