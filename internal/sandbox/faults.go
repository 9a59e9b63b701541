package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxDelayMS   = 600_000
	faultMessage = "a sandbox fault caught this request"
)

var (
	services     = []string{ServiceRegistry, ServiceSCIM, ServiceWorkspace, ServiceSMTP}
	faultMethods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	errNoService = errors.New("service: give one of " + strings.Join(services, ", "))
)

// Fault makes one service slow, or makes it fail. For SMTP, a request is one whole mail.
type Fault struct {
	// Status is the HTTP status or SMTP code to answer with. Without one, the request is only delayed.
	Status int `json:"status,omitzero"`
	// Count is how many requests to catch. Zero catches all, until the fault is cleared.
	Count int `json:"count,omitzero"`
	// Skip lets that many matching requests through first.
	Skip int `json:"skip,omitzero"`
	// DelayMS passes before the server acts. It acts even if the client has gone by then.
	DelayMS int `json:"delay_ms,omitzero"`
	// RetryAfter is sent as that header, in seconds.
	RetryAfter int `json:"retry_after,omitzero"`
	// Method, if set, is the only HTTP method caught.
	Method string `json:"method,omitzero"`
	// AfterActing makes the server do what was asked, and then answer with Status.
	AfterActing bool `json:"after_acting,omitzero"`
}

// FaultState is a fault that was set. It stays listed after its count is spent.
type FaultState struct {
	Service string `json:"service"`
	Fault
	// Caught counts requests as they arrive, before any delay.
	Caught  int `json:"caught"`
	skipped int
}

func (f Fault) check(service string) error {
	switch {
	case !slices.Contains(services, service):
		return errNoService
	case f.Status != 0 && (f.Status < 400 || f.Status > 599):
		return errors.New("status: give a code from 400 to 599")
	case f.DelayMS < 0 || f.DelayMS > maxDelayMS:
		return fmt.Errorf("delay_ms: give a number from 0 to %d", maxDelayMS)
	case f.Count < 0:
		return errors.New("count: give 0 or more")
	case f.Skip < 0:
		return errors.New("skip: give 0 or more")
	case f.RetryAfter < 0:
		return errors.New("retry_after: give 0 or more")
	case f.Status == 0 && (f.DelayMS == 0 || f.AfterActing || f.RetryAfter != 0):
		return errors.New("status: needed, unless the fault is only a delay_ms")
	case service == ServiceSMTP && (f.Method != "" || f.RetryAfter != 0):
		return errors.New("method, retry_after: SMTP has neither")
	case f.Method != "" && !slices.Contains(faultMethods, f.Method):
		return errors.New("method: give one of " + strings.Join(faultMethods, ", "))
	}
	return nil
}

// acts reports whether the server still does what was asked.
func (f Fault) acts() bool { return f.Status == 0 || f.AfterActing }

// SetFault replaces a service's fault. Faults do not survive a restart.
func (s *Sandbox) SetFault(service string, fault Fault) error {
	fault.Method = strings.ToUpper(fault.Method)
	if err := fault.check(service); err != nil {
		return err
	}
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	s.faults.set[service] = &FaultState{Service: service, Fault: fault}
	return nil
}

// clearFault removes a service's fault, if it has one. Requests that it has caught run their course.
func (s *Sandbox) clearFault(service string) error {
	if !slices.Contains(services, service) {
		return errNoService
	}
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	delete(s.faults.set, service)
	return nil
}

// Faults lists the faults that are set.
func (s *Sandbox) Faults() (states []FaultState) {
	s.faults.mu.Lock()
	defer s.faults.mu.Unlock()
	for _, service := range services {
		if state := s.faults.set[service]; state != nil {
			states = append(states, *state)
		}
	}
	return states
}

type faults struct {
	mu      sync.Mutex
	set     map[string]*FaultState
	closing chan struct{}
}

func newFaults() *faults {
	return &faults{set: map[string]*FaultState{}, closing: make(chan struct{})}
}

// catch returns the fault that applies to a request, or the zero Fault.
func (f *faults) catch(service, method string) Fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	state := f.set[service]
	switch {
	case state == nil, state.Method != "" && state.Method != method, state.Count > 0 && state.Caught == state.Count:
		return Fault{}
	case state.skipped < state.Skip:
		state.skipped++
		return Fault{}
	}
	state.Caught++
	return state.Fault
}

// delay waits out a fault's delay, and returns false if the sandbox closes first.
func (f *faults) delay(fault Fault) bool {
	if fault.DelayMS == 0 {
		return true
	}
	select {
	case <-time.After(time.Duration(fault.DelayMS) * time.Millisecond):
		return true
	case <-f.closing:
		return false
	}
}

func (f *faults) inject(service string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Hold the whole request before counting it as caught, so that it no longer depends on its client.
		body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r = r.Clone(r.Context())
		r.Body = io.NopCloser(bytes.NewReader(body))
		fault := f.catch(service, r.Method)
		if !f.delay(fault) {
			panic(http.ErrAbortHandler)
		}
		if fault.Status == 0 {
			next.ServeHTTP(w, r)
			return
		}
		if fault.AfterActing {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		if fault.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(fault.RetryAfter))
		}
		writeProblem(w, fault.Status, faultMessage)
	})
}
