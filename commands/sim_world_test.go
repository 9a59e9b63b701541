package commands

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	watermill "github.com/ThreeDotsLabs/watermill/message"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
	"github.com/usher-onboarding/usher/projections"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// maxActions is far more than any seed needs to come to rest.
const maxActions = 100_000

// sim is one seed's world: a clock, a network, a disk, one server at a time, agents, clients and people. Everything
// happens on one goroutine, in the order of an agenda.
type sim struct {
	*disk
	rand   *rand.Rand
	now    time.Time
	agenda []appointment
	rules  domain.Rulebook
	// withFiles says that clients send files in this seed.
	withFiles bool
	views     *projections.Views
	// truth reads the disk with no faults, for people and checks.
	truth *eventstore.Journal
	ids   int

	// Until calm, things go wrong at these rates.
	calm    time.Time
	weather weather

	// deaf keeps the control loop from hearing of any record.
	deaf bool

	server *server
	turnAt time.Time
	// inbox holds the reports that await a turn, and handling those of the turn under way.
	inbox, handling [][]byte
	turning, racing bool
	agents          []*simAgent
	clients         []*simClient
	reached         map[string]int
	reviewed        int
}

type weather struct{ drop, duplicate, delay, crash, ioError, race, misbehave float64 }

type appointment struct {
	at time.Time
	do func()
}

// server is one life of the control plane.
type server struct {
	*Service
	store *handle
}

type violation string

func (v violation) Error() string { return string(v) }

func (s *sim) require(ok bool, format string, args ...any) {
	if !ok {
		panic(violation(fmt.Sprintf(format, args...)))
	}
}

// newSim returns a world in which nothing goes wrong and nobody acts.
func newSim(b *bench, seed int) *sim {
	s := &sim{disk: newDisk(), rand: rand.New(rand.NewPCG(uint64(seed), 0)), now: epoch, rules: builtInRules(), views: b.views, reached: map[string]int{}}
	b.log.disk = s.disk
	s.truth = (&handle{disk: s.disk}).journal()
	s.require(b.views.Rebuild(background, nil) == nil, "empty the views")
	return s
}

// unsettle draws this seed's weather, agents and clients. Each kind of trouble is absent from some seeds, so that it
// does not always hide the others.
func (s *sim) unsettle() {
	rate := func(most float64) float64 { return most * s.rand.Float64() * float64(s.rand.IntN(3)) / 2 }
	s.weather = weather{drop: rate(0.1), duplicate: rate(0.3), delay: rate(0.2), crash: rate(0.04), ioError: rate(0.04), race: rate(0.5), misbehave: rate(0.4)}
	s.calm = epoch.Add(s.upTo(15 * time.Minute))
	if s.chance(0.3) {
		s.rules = extendedRules()
	}
	s.withFiles = s.chance(0.25)
	s.boot()
	s.hireAgents()
	for range 1 + s.rand.IntN(3) {
		s.newClient()
	}
}

func (s *sim) chance(p float64) bool { return s.rand.Float64() < p }

func (s *sim) trouble(p float64) bool { return s.now.Before(s.calm) && s.chance(p) }

func (s *sim) upTo(d time.Duration) time.Duration {
	return time.Duration(s.rand.Int64N(int64(d))).Truncate(time.Microsecond)
}

func (s *sim) after(d time.Duration, do func()) {
	at := s.now.Add(d)
	i, _ := slices.BinarySearchFunc(s.agenda, at, func(a appointment, at time.Time) int {
		if a.at.After(at) {
			return 1
		}
		return -1
	})
	s.agenda = slices.Insert(s.agenda, i, appointment{at, do})
}

// run works through the agenda until nothing is left to happen.
func (s *sim) run() {
	s.wake(0)
	for n := 0; len(s.agenda) > 0; n++ {
		s.require(n < maxActions, "it never comes to rest")
		s.step()
	}
}

func (s *sim) step() {
	next := s.agenda[0]
	s.agenda, s.now = s.agenda[1:], next.at
	next.do()
	if s.server != nil && s.server.store.crashed {
		s.reached["crash"]++
		s.server, s.turnAt = nil, time.Time{}
		s.after(s.upTo(5*time.Second), s.boot)
	}
	if s.server != nil && len(s.server.loop.mailbox.notes) > 0 {
		s.wake(0)
	}
	if s.reviewed < len(s.records) {
		s.notice(s.records[s.reviewed:])
		s.reviewed = len(s.records)
		s.wake(s.upTo(20 * time.Millisecond))
	}
}

// race lets another writer come between a decision and its append.
func (s *sim) race() {
	if s.racing || len(s.clients) == 0 || !s.trouble(s.weather.race) {
		return
	}
	s.racing = true
	defer func() { s.racing = false }()
	switch client := pick(s, s.clients...); {
	case !s.turning:
		s.turn()
	case len(s.handling) > 0 && s.chance(0.5): // another replica has been given the same report
		report := pick(s, s.handling...)
		s.call(func(service *Service) error { return service.ReportTask(background, "", report) }, nil)
	case s.chance(0.1):
		client.cancel()
	case client.id != "":
		for _, task := range must(s.truth.Case(background, client.id)).Tasks {
			if task.WithPerson() {
				s.decide(task.ID)
			}
		}
	}
}

func (s *sim) boot() {
	store := &handle{disk: s.disk}
	service := New(Config{
		Journal: store.journal(), Publisher: s, Queues: s, OpenWork: s.views, Rules: s.rules, Log: quiet,
		Now: func() time.Time { return s.now },
	})
	service.newID = func() string { s.ids++; return fmt.Sprintf("id%04d", s.ids) }
	s.require(service.loop.load(background) == nil, "a restart cannot load the open work")
	service.handOver = func(_ context.Context, o *offer) bool {
		if o.start != nil && !s.turning && !s.trouble(0.3) { // turn offers the reports
			s.turn(o)
		}
		return o.taken
	}
	service.loop.spawn = func(job func()) { s.after(0, job) }
	service.loop.term.Store(&term{held: func() bool { return true }})
	store.beforeList = s.race
	store.fault = func(writing bool) error {
		switch {
		case writing && s.trouble(s.weather.crash):
			return errCrashed
		case s.trouble(s.weather.ioError):
			return errIO
		}
		return nil
	}
	s.server = &server{Service: service, store: store}
	s.wake(0)
}

// call sends the server a command, again and again until it is answered.
func (s *sim) call(command func(*Service) error, answered func(error)) {
	err := errCrashed
	if s.server != nil {
		err = command(s.server.Service)
	}
	if errors.Is(err, errCrashed) || errors.Is(err, errIO) {
		s.after(s.upTo(3*time.Second), func() { s.call(command, answered) })
		return
	}
	s.require(err == nil || is[*domain.Refusal](err), "a command failed: %v", err)
	if answered != nil {
		answered(err)
	}
}

// wake puts a turn of the control loop on the agenda, unless an earlier one is there.
func (s *sim) wake(in time.Duration) {
	at := s.now.Add(max(in, 0))
	if s.server == nil || !s.turnAt.IsZero() && !s.turnAt.After(at) {
		return
	}
	s.turnAt = at
	s.after(at.Sub(s.now), func() {
		if s.server != nil && s.turnAt.Equal(at) {
			s.turnAt = time.Time{}
			s.turn()
		}
	})
}

// turn does what loop.run and the receivers of reports do, one thing at a time.
func (s *sim) turn(starts ...*offer) {
	server, inbox := s.server, s.inbox
	s.inbox, s.handling, s.turning = nil, inbox, true
	defer func() { s.turning = false }()
	heard := must((&handle{disk: s.disk}).ReadAll(background, server.loop.position, len(s.records)))
	behind := len(heard) > 0 && s.trouble(s.weather.delay)
	if behind {
		heard = heard[:s.rand.IntN(len(heard))]
	}
	if !s.deaf {
		server.loop.hear(background, heard)
	}

	offers, errs := make([]*offer, len(inbox)), make([]error, len(inbox))
	var readable []*offer
	for i, body := range inbox {
		offers[i] = &offer{}
		if offers[i].report, errs[i] = server.readReport(background, "", body); errs[i] == nil {
			readable = append(readable, offers[i])
		}
	}
	err := server.loop.turn(background, append(readable, starts...))
	if is[*eventstore.ConflictError](err) {
		s.reached["lost race"]++
	} else {
		s.require(err == nil || errors.Is(err, errCrashed) || errors.Is(err, errIO), "a turn failed: %v", err)
	}
	if len(starts) > 0 && err != nil {
		s.reached["start in a failed turn"]++
	}
	for i, o := range offers {
		if errs[i] == nil && !o.taken {
			errs[i] = server.appendReport(background, o.report)
		}
		if err := server.auditRefusal(background, o.report, inbox[i], errs[i]); err != nil && !is[*domain.Refusal](err) {
			s.after(time.Second, func() { s.deliverReport(inbox[i]) }) // it was not acknowledged
		}
	}
	if s.chance(0.1) {
		s.checkStatuses()
	}
	if l := server.loop; behind || err != nil || l.nextWake() == 0 {
		s.wake(100 * time.Millisecond)
	} else if due := l.board.Wake(s.now); !due.IsZero() {
		s.wake(due.Sub(s.now))
	}
}

// transmit carries a message: never, once or twice, and in any order with others.
func (s *sim) transmit(arrive func()) {
	copies := 1
	if s.trouble(s.weather.drop) {
		copies = 0
	} else if s.trouble(s.weather.duplicate) {
		copies = 2
	}
	for range copies {
		latency := 50 * time.Millisecond
		if s.trouble(s.weather.delay) {
			latency = 90 * time.Second
		}
		s.after(s.upTo(latency), arrive)
	}
}

func (s *sim) deliverReport(body []byte) {
	s.inbox = append(s.inbox, body)
	s.wake(s.upTo(10 * time.Millisecond))
}

// Publish makes the simulation the control plane's transport. An error does not mean that nothing was sent.
func (s *sim) Publish(topic string, messages ...*watermill.Message) error {
	failed := s.trouble(s.weather.ioError)
	for _, agent := range s.agents {
		if agent.session.Assignments == topic && (!failed || s.chance(0.5)) {
			s.transmit(func() { agent.receive(topic, messages[0].Payload) })
		}
	}
	if failed {
		return errIO
	}
	return nil
}

func (s *sim) OpenQueue(context.Context, string) error  { return nil }
func (s *sim) CloseQueue(context.Context, string) error { return nil }

func (s *sim) Close() error { return nil }

// trace is the log without what is random by design: record ids, nonces, and the hashes over them.
func (s *sim) trace() string {
	var b strings.Builder
	for _, r := range s.records {
		facts := string(r.Clear)
		if before, after, cites := strings.Cut(facts, `"result":"`); cites {
			facts = before + after[65:]
		}
		if r.Type == (domain.DefinitionPublished{}).EventType() {
			facts = ""
		}
		fmt.Fprintf(&b, "%10.3f %.50s %s %s\n", r.Time.Sub(epoch).Seconds(), r.Stream, r.Type, facts)
	}
	return b.String()
}
