package communications

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// booking is a host's time that is the client's.
type booking struct {
	host  *host
	start time.Time
	slots []time.Time
}

// book finds and reserves the call's time. It returns no booking and no problem if the call is at the wanted time.
func (j *job) book(ctx context.Context) (found *booking, problem *onboarding.KickoffProblem, err error) {
	was, request := j.recordedCall(), j.callRequest()
	switch {
	case was.Status == onboarding.KickoffBooked && was.Start.Equal(request.At):
		return nil, nil, nil
	case len(j.schedule.hosts) == 0:
		return nil, j.problem(onboarding.ReasonKickoffNoHost, "communications.kickoff.hosts names nobody who could take the call"), nil
	case request.At.Sub(j.at) > maxAhead || request.NotBefore.Sub(j.at) > maxAhead:
		return nil, j.problem(onboarding.ReasonKickoffTimeNotFree, "calls are booked at most %d days ahead", maxAhead/day), nil
	case !request.At.IsZero() && request.At.Before(j.at):
		return nil, j.problem(onboarding.ReasonKickoffTimeNotFree, "%s has passed", request.At.Format(time.RFC3339)), nil
	}
	diaries, unread := j.diaries(ctx)
	if request.At.IsZero() {
		found, problem, err = j.bookFirst(ctx, diaries)
	} else {
		found, problem, err = j.bookAt(ctx, diaries, request.At.UTC().Truncate(time.Second))
	}
	if found == nil && err == nil && unread != nil {
		return nil, nil, agents.Fail("calendar_unavailable", unread)
	}
	return found, problem, err
}

// earliest returns the first slot that may be offered. Memory cannot say which slot a client holds, so a retry finds
// its own only by asking for the same ones. The notice therefore counts from a time in the snapshot, and moves on
// only each time that half of it has gone.
func (j *job) earliest() time.Time {
	since := time.Unix(0, 0)
	if id, err := uuid.Parse(j.task.WorkflowID); err == nil && id.Version() == 7 {
		since = time.Unix(id.Time().UnixTime())
	}
	for step, decision := range j.state.Decisions {
		if !strings.HasPrefix(step+":", j.task.Step+":") {
			since = later(since, decision.At)
		}
	}
	for _, correction := range j.state.Corrections {
		since = later(since, correction.At)
	}
	s := j.schedule
	since = since.Add(max(j.at.Sub(since), 0).Truncate(s.notice / 2))
	return later(since.Add(s.notice), j.callRequest().NotBefore).Add(s.grid - 1).Truncate(s.grid).UTC()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (j *job) bookFirst(ctx context.Context, diaries []diary) (*booking, *onboarding.KickoffProblem, error) {
	s, was, from := j.schedule, j.recordedCall(), j.earliest()
	var free []memory.Slot
	overlap := false
	for start := from; start.Before(from.Add(s.within)); start = start.Add(s.grid) {
		for _, d := range diaries {
			if !d.week.covers(start, s.duration, d.zone) || !s.client.covers(start, s.duration, cmp.Or(j.zone, d.zone)) {
				continue
			}
			overlap = true
			end := start.Add(s.duration)
			if leaving := was.Status == onboarding.KickoffBooked && start.Before(was.End) && end.After(was.Start); leaving || !d.isFree(start, end) {
				continue
			}
			if d.Unlimited {
				return &booking{host: d.host, start: start}, nil, nil
			}
			free = append(free, memory.Slot{Host: d.Email, Start: start})
		}
	}
	switch slot, err := j.reserve(ctx, free...); {
	case err != nil:
		return nil, nil, err
	case slot != nil:
		return &booking{s.host(slot.Host), slot.Start.UTC(), []time.Time{slot.Start.UTC()}}, nil, nil
	case !overlap:
		return nil, j.problem(onboarding.ReasonKickoffNoCommonHours, "no host's working hours overlap those of a client in %s: agree on a time, and request it",
			cmp.Or(j.contact.TimeZone, "the same zone")), nil
	}
	return nil, j.problem(onboarding.ReasonKickoffNoFreeTime, "no host is free in the client's working hours in the %d days from %s: request a time, or a later start",
		s.within/day, from.Format(time.DateOnly)), nil
}

// bookAt ignores working hours, since a person has chosen the time. A call off the grid takes both slots that it touches.
func (j *job) bookAt(ctx context.Context, diaries []diary, start time.Time) (*booking, *onboarding.KickoffProblem, error) {
	grid, end := j.schedule.grid, start.Add(j.schedule.duration)
	var why []string
hosts:
	for _, d := range diaries {
		if !d.isFree(start, end) {
			why = append(why, "the calendar of "+d.Email+" is busy")
			continue
		}
		found := &booking{host: d.host, start: start}
		for at := start.Truncate(grid); at.Before(end) && !d.Unlimited; at = at.Add(grid) {
			if slot, err := j.reserve(ctx, memory.Slot{Host: d.Email, Start: at}); err != nil {
				return nil, nil, err
			} else if slot == nil {
				why = append(why, d.Email+" has another kickoff call")
				continue hosts
			}
			found.slots = append(found.slots, at)
		}
		return found, nil, nil
	}
	return nil, j.problem(onboarding.ReasonKickoffTimeNotFree, "%s is not free: %s", start.Format(time.RFC3339), strings.Join(why, "; ")), nil
}
