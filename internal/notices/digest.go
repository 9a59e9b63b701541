package notices

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/eventstore"
)

// maxListed keeps a burst's notice short enough for a chat.
const maxListed = 10

// Notice tells of one or more new cases. It is made from clear parts alone, so it holds no personal data.
type Notice struct {
	// Key is the same when the same notice is sent again.
	Key           string
	Subject, Text string
}

// news is a case that nobody has been told of.
type news struct {
	review   domain.TaskID
	why      string
	priority domain.Priority
	position eventstore.Position
}

// digest gathers the cases of one notice.
type digest map[domain.TaskID]news

var heeded = map[string]bool{
	domain.TaskReferred{}.EventType(): true, domain.TaskEndorsed{}.EventType(): true,
	domain.TaskDecided{}.EventType(): true, domain.TaskClosed{}.EventType(): true,
}

func (d digest) add(r *eventstore.Record) {
	if !heeded[r.Type] {
		return
	}
	_, id := r.Stream.Split()
	review := domain.TaskID(id)
	event, _ := r.Event() // the stream of one that cannot be read is parked, which raises an alert
	switch e := event.(type) {
	case domain.TaskReferred:
		if e.WaitUntil.IsZero() {
			d[review] = news{review, strings.ReplaceAll(strings.Join(e.Reasons, ", "), "_", " "), e.Priority, r.Position}
		}
	case domain.TaskEndorsed: // it goes first, since one more person finishes it
		d[review] = news{review, "needs a second approver", domain.PriorityAtRisk, r.Position}
	case domain.TaskDecided, domain.TaskClosed:
		delete(d, review)
	}
}

func (d digest) notice(publicURL string) Notice {
	all := slices.SortedFunc(maps.Values(d), func(a, b news) int {
		return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(a.position, b.position))
	})
	n := Notice{Subject: fmt.Sprintf("%d new cases need a review", len(all))}
	if len(all) == 1 {
		n.Subject = "A new case needs a review"
	}
	var text strings.Builder
	text.WriteString(n.Subject + ":\n")
	for _, c := range all[:min(len(all), maxListed)] {
		fmt.Fprintf(&text, "\n- %s: %s/console/reviews/%s", c.why, publicURL, c.review)
		n.Key += string(c.position) + " "
	}
	if more := len(all) - maxListed; more > 0 {
		fmt.Fprintf(&text, "\n- and %d more: %s/console/reviews", more, publicURL)
	}
	n.Key, n.Text = n.Key+n.Subject, text.String()+"\n"
	return n
}
