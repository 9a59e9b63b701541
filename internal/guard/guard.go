// Package guard stands in front of every outside call: a time-out, a circuit breaker and a rate limit.
package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"
	"golang.org/x/time/rate"

	"github.com/usher-onboarding/usher/domain/message"
)

const (
	defaultTimeout  = 10 * time.Second
	defaultFailures = 5
	defaultPause    = 60 * time.Second
	// maxWait is the longest that a call holds its agent's slot while it waits for the rate limit.
	maxWait = 2 * time.Second
	// probeWait is how long others stand back while a half-open breaker's one probe is out.
	probeWait = time.Second
)

// Limits configure a Guard. A field of zero or less takes its default; agents.Limits documents each.
type Limits struct {
	Timeout         time.Duration
	RatePerSecond   float64
	Burst           int
	BreakerFailures int
	BreakerPause    time.Duration
}

// The codes of a Deferral.
const (
	BreakerOpen = "breaker_open"
	RateLimited = "rate_limited"
)

// Deferral says that the call was not made, or was turned away, and may be made again at Until.
// A call that returns one pauses its guard until then.
type Deferral struct {
	Code  string
	Until time.Time
}

func (d *Deferral) Error() string {
	return fmt.Sprintf("%s: try again at %s", d.Code, d.Until.UTC().Format(time.RFC3339))
}

type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// Refused marks an error as a healthy service's answer, such as an unknown mailbox, so that it does not count
// towards the breaker.
func Refused(err error) error { return refusal{err} }

// Guard protects one outside service. It is safe for concurrent use.
type Guard struct {
	service string
	timeout time.Duration
	breaker *gobreaker.CircuitBreaker[struct{}]
	limiter *rate.Limiter
	// openUntil and pausedUntil are Unix nanoseconds.
	openUntil, pausedUntil atomic.Int64
}

// New returns the guard for the named service.
func New(service string, limits Limits) *Guard {
	g := &Guard{service: service, timeout: positiveOr(limits.Timeout, defaultTimeout), limiter: rate.NewLimiter(rate.Inf, 0)}
	if limits.RatePerSecond > 0 {
		g.limiter = rate.NewLimiter(rate.Limit(limits.RatePerSecond), positiveOr(limits.Burst, int(math.Ceil(limits.RatePerSecond))))
	}
	pause := positiveOr(limits.BreakerPause, defaultPause)
	g.breaker = gobreaker.NewCircuitBreaker[struct{}](gobreaker.Settings{
		Name: service,
		// The breaker stays open through its last instant, and a caller who returns on time must get in.
		Timeout: max(pause-time.Nanosecond, time.Nanosecond),
		ReadyToTrip: func(c gobreaker.Counts) bool {
			return int(c.ConsecutiveFailures) >= positiveOr(limits.BreakerFailures, defaultFailures)
		},
		IsSuccessful: func(err error) bool { return err == nil || errors.As(err, &refusal{}) },
		IsExcluded: func(err error) bool {
			_, deferred := errors.AsType[*Deferral](err)
			return deferred || errors.Is(err, context.Canceled)
		},
		OnStateChange: func(_ string, _, to gobreaker.State) {
			if to == gobreaker.StateOpen {
				g.openUntil.Store(time.Now().Add(pause).UnixNano())
			}
		},
	})
	return g
}

func positiveOr[T int | time.Duration](value, fallback T) T {
	if value > 0 {
		return value
	}
	return fallback
}

// Do makes one call within the time-out, or returns a *Deferral without making it.
func (g *Guard) Do(ctx context.Context, call func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err // the caller's time is up, which says nothing about the service
	}
	if err := g.paused(); err != nil {
		return err
	}
	_, err := g.breaker.Execute(func() (struct{}, error) {
		if err := g.wait(ctx); err != nil {
			return struct{}{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, g.timeout)
		defer cancel()
		err := call(ctx)
		if d, ok := errors.AsType[*Deferral](err); ok {
			g.pause(d.Until)
		}
		return struct{}{}, err
	})
	switch {
	case errors.Is(err, gobreaker.ErrOpenState):
		return &Deferral{Code: BreakerOpen, Until: time.Unix(0, g.openUntil.Load())}
	case errors.Is(err, gobreaker.ErrTooManyRequests):
		return &Deferral{Code: BreakerOpen, Until: time.Now().Add(probeWait)}
	}
	return err
}

// pause never shortens a pause, since the replies to concurrent calls arrive in any order.
func (g *Guard) pause(until time.Time) {
	for {
		old := g.pausedUntil.Load()
		if old >= until.UnixNano() || g.pausedUntil.CompareAndSwap(old, until.UnixNano()) {
			return
		}
	}
}

func (g *Guard) paused() error {
	if until := time.Unix(0, g.pausedUntil.Load()); time.Now().Before(until) {
		return &Deferral{Code: RateLimited, Until: until}
	}
	return nil
}

func (g *Guard) wait(ctx context.Context) error {
	turn := g.limiter.Reserve()
	delay := turn.Delay()
	if delay == 0 {
		return nil
	}
	deferral := &Deferral{Code: RateLimited, Until: time.Now().Add(delay)}
	if delay <= maxWait {
		select {
		case <-time.After(delay):
			return g.paused() // the service may have asked for a pause meanwhile
		case <-ctx.Done():
		}
	}
	turn.Cancel()
	return deferral
}

// State reports on the breaker.
func (g *Guard) State() message.Breaker {
	b := message.Breaker{Service: g.service, State: "closed"}
	until := g.pausedUntil.Load()
	switch g.breaker.State() {
	case gobreaker.StateOpen:
		b.State, until = "open", max(until, g.openUntil.Load())
	case gobreaker.StateHalfOpen:
		b.State = "half_open"
	case gobreaker.StateClosed:
	}
	if t := time.Unix(0, until); time.Now().Before(t) {
		b.PausedUntil = t.UTC()
	}
	return b
}

// Advise tells an operator what to check when an error says that a service could not be reached.
func Advise(err error, setting string) error {
	if _, unreached := errors.AsType[net.Error](err); unreached || errors.Is(err, io.EOF) {
		return fmt.Errorf("check %s, and that the service is running and can be reached from here (%w)", setting, err)
	}
	return err
}
