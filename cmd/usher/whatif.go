package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/whatif"
)

// whatIf tries one workflow, or all if the id is nil. With --json the last line holds the totals.
func whatIf(cmd *cobra.Command, trial *whatif.Trial, id *domain.WorkflowID, asJSON bool) (err error) {
	out, bar := cmd.OutOrStdout(), newProgress(cmd, "events", -1)
	var totals whatif.Totals
	each := func(r whatif.Result) {
		if totals.Add(r); r.Outcome == whatif.Same && id == nil {
			return
		}
		if bar.clear(); asJSON {
			printJSON(out, r)
		} else {
			printTried(out, r)
		}
	}
	if id == nil {
		err = trial.All(cmd.Context(), each, bar.add)
	} else if result, failed := trial.One(cmd.Context(), *id); failed == nil {
		each(result)
	} else if err = failed; errors.Is(err, domain.ErrNotFound) {
		err = noOnboarding(*id)
	}
	if bar.clear(); err != nil {
		return err
	}
	if asJSON {
		printJSON(out, struct {
			Totals whatif.Totals `json:"totals"`
		}{totals})
	} else {
		printTotals(out, totals)
	}
	if totals.Unreadable > 0 {
		return fmt.Errorf("%s could not be tried, because of a divergence", count(totals.Unreadable, "workflow"))
	}
	return nil
}

func printTried(w io.Writer, r whatif.Result) {
	switch r.Outcome {
	case whatif.Unreadable:
		fmt.Fprintf(w, "%s diverges at %s\n\n", r.ID, r.Divergence)
		return
	case whatif.Same:
		fmt.Fprintf(w, "%s (%s): every decision is the same\n", r.ID, r.Playbook)
	default:
		fmt.Fprintf(w, "%s (%s)\n", r.ID, r.Playbook)
	}
	for _, d := range []*whatif.Difference{r.First, r.Parting} {
		if d == nil {
			continue
		}
		fmt.Fprintf(w, "  at %s, %s\n    recorded: %s", strings.TrimPrefix(fmt.Sprintf("%s, event %d of its stream", d.Step, d.Version), ", "), d.Time.Format(time.DateTime), d.Recorded)
		if d.Answer != "" {
			fmt.Fprintf(w, ", where a person chose %s", d.Answer)
		}
		fmt.Fprintf(w, "\n    would be: %s\n", d.Would)
	}
	if r.CannotTell != "" {
		fmt.Fprintf(w, "  History cannot tell %s.\n", r.CannotTell)
	}
	fmt.Fprintln(w)
}

func printTotals(w io.Writer, t whatif.Totals) {
	fmt.Fprintf(w, "%d of %s would have gone differently.\n", t.Different, count(t.Workflows, "workflow"))
	if t.OtherReasons > 0 {
		fmt.Fprintf(w, "%d would have had the same steps, for other reasons.\n", t.OtherReasons)
	}
	if t.Unknown > 0 {
		fmt.Fprintf(w, "History cannot tell of %s.\n", count(t.Unknown, "follow-up"))
	}
	change := "no change"
	if t.ReviewChange > 0 {
		change = count(t.ReviewChange, "more review")
	} else if t.ReviewChange < 0 {
		change = count(-t.ReviewChange, "fewer review")
	}
	fmt.Fprintf(w, "Review load: %s, from %d to %d", change, t.Reviews, t.Reviews+t.ReviewChange)
	if t.More > 0 && t.Fewer > 0 {
		fmt.Fprintf(w, " (%d added, %d spared)", t.More, t.Fewer)
	}
	if t.Different > 0 {
		fmt.Fprint(w, ", counting each workflow up to where it parts from its history")
	}
	fmt.Fprintln(w, ".")
	if t.Rejected > 0 {
		fmt.Fprintf(w, "Take care: %s that a person rejected would have passed that review unseen.\n", count(t.Rejected, "workflow"))
	}
	if len(t.NotJudged) > 0 {
		fmt.Fprintf(w, "Not judged, because history cannot show their effect: %s.\n", strings.Join(t.NotJudged, ", "))
	}
}
