package communications

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/domain/memory"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// reserve returns the first of the slots that is free or is the client's already, or nil.
func (j *job) reserve(ctx context.Context, slots ...memory.Slot) (*memory.Slot, error) {
	for some := range slices.Chunk(slots, memory.MaxAsked) {
		answer, err := j.task.Memory(ctx, memory.Question{Reserve: some})
		if err != nil {
			return nil, err
		}
		if answer.Reserved != nil {
			j.taken = append(j.taken, *answer.Reserved)
			return answer.Reserved, nil
		}
	}
	return nil, nil
}

// releaseAllBut gives back every slot that the client may hold, apart from one call's.
func (j *job) releaseAllBut(ctx context.Context, call onboarding.Kickoff) error {
	slots, was := slices.Concat(j.taken, j.strays()), j.recordedCall()
	for _, start := range was.Reserved {
		slots = append(slots, memory.Slot{Host: was.Host, Start: start})
	}
	slots = slices.DeleteFunc(slots, func(s memory.Slot) bool {
		return strings.EqualFold(s.Host, call.Host) && slices.ContainsFunc(call.Reserved, s.Start.Equal)
	})
	for some := range slices.Chunk(slots, memory.MaxAsked) {
		if _, err := j.task.Memory(ctx, memory.Question{Release: some}); err != nil {
			return err
		}
	}
	return nil
}

// strays returns every slot that an earlier attempt could have reserved and left unrecorded.
func (j *job) strays() (slots []memory.Slot) {
	// Any later round, part or undo has more to its id.
	if first := j.task.Attempt == 1 && strings.HasSuffix(j.task.ID, "."+j.task.Step); first {
		return nil
	}
	s, now, from, wanted := j.schedule, j.at.Truncate(j.schedule.grid), j.earliest(), j.callRequest().At.UTC()
	for _, h := range s.hosts {
		if h.Unlimited {
			continue
		}
		add := func(start, end time.Time, anyHour bool) {
			for ; start.Before(end); start = start.Add(s.grid) {
				if anyHour || h.week.covers(start, s.duration, h.zone) {
					slots = append(slots, memory.Slot{Host: h.Email, Start: start})
				}
			}
		}
		usual := now.Add(s.notice + s.within + 2*s.grid)
		add(now, usual, false)
		add(later(usual, from).Truncate(s.grid), from.Add(s.within), false)
		if !wanted.IsZero() {
			add(wanted.Truncate(s.grid), wanted.Add(s.duration), true)
		}
	}
	return slots
}
