package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/internal/eml"
	"github.com/usher-onboarding/usher/internal/importer"
	"github.com/usher-onboarding/usher/internal/importer/columns"
)

// importedLine is a line of usher import.
type importedLine struct {
	File string `json:"file"`
	importer.Entry
	importer.Receipt
	Ignored []string `json:"ignored_columns,omitempty"`
}

// importReport prints an import's results and counts them.
type importReport struct {
	cmd                                    *cobra.Command
	asJSON, dryRun                         bool
	taken, review, differ, refused, unread int

	// screen guards the bar and lastWait, since a sender may speak at any time.
	screen   sync.Mutex
	bar      *progress
	lastWait time.Time
}

// say writes to standard error.
func (r *importReport) say(text string) {
	r.screen.Lock()
	defer r.screen.Unlock()
	r.bar.clear()
	text, _ = mask.Text(text)
	fmt.Fprintln(r.cmd.ErrOrStderr(), printable(text))
}

func (r *importReport) note(path, text string) { r.say(path + ": " + text) }

func (r *importReport) waiting(why string, pause time.Duration) {
	const quietFor = 30 * time.Second
	r.screen.Lock()
	due := time.Since(r.lastWait) > quietFor
	if due {
		r.lastWait = time.Now()
	}
	r.screen.Unlock()
	if due {
		r.say(fmt.Sprintf("%s; trying again in %s", why, pause.Round(time.Millisecond)))
	}
}

// start returns the headers of the columns that are ignored.
func (r *importReport) start(path string, total int, layout []columns.Column) (ignored []string) {
	var read []string
	for i, c := range layout {
		header, _ := mask.Text(cmp.Or(c.Header, "column "+strconv.Itoa(i+1)))
		if c.Field != columns.Ignored {
			read = append(read, header+" = "+string(c.Field))
		} else if c.Header != "" {
			ignored = append(ignored, header)
		}
	}
	if r.dryRun && len(read) > 0 {
		r.note(path, "columns: "+strings.Join(read, ", "))
	}
	if len(ignored) > 0 {
		r.note(path, "ignored columns: "+strings.Join(ignored, ", "))
	}
	r.screen.Lock()
	defer r.screen.Unlock()
	r.bar.clear()
	r.bar = newProgress(r.cmd, "applications", int64(total))
	return ignored
}

func (r *importReport) badFile(path string, cause error) {
	r.unread++
	r.bar.clear()
	why, _ := mask.Text(cause.Error())
	if r.asJSON {
		printJSON(r.cmd.OutOrStdout(), struct {
			File  string `json:"file"`
			Error string `json:"error"`
		}{path, why})
	} else {
		fmt.Fprintln(r.cmd.OutOrStdout(), printable(path+": "+why))
	}
}

func (r *importReport) print(line importedLine) {
	r.screen.Lock()
	defer r.screen.Unlock()
	switch {
	case line.Error != "":
		r.refused++
	case line.Outcome == importer.Differs:
		r.differ++
	case line.Mail == nil && (len(line.Problems) > 0 || line.PaymentData):
		r.review++
		fallthrough
	default:
		r.taken++
	}
	if r.bar.clear(); r.asJSON {
		printJSON(r.cmd.OutOrStdout(), line)
	} else {
		for _, text := range line.describe() {
			fmt.Fprintln(r.cmd.OutOrStdout(), printable(text))
		}
	}
	r.bar.add(1)
}

func (l importedLine) describe() []string {
	a := l.Application
	what := cmp.Or(a.Company.Name, "(no company)")
	if a.Company.Country != "" {
		what += " (" + a.Company.Country + ")"
	}
	if a.Contact.Email != "" {
		what += ", " + strings.TrimSpace(a.Contact.Name+" <"+a.Contact.Email+">")
	}
	if len(l.Joined) > 0 {
		what += fmt.Sprintf(", %d users from %d rows", max(len(a.Users), 1), len(l.Joined)+1)
	}
	if l.Mail != nil && l.Mail.Kind != eml.Written {
		what = fmt.Sprintf("%s from %s, which opens nothing", l.Mail.Kind, l.Mail.From)
	}
	head := fmt.Sprintf("%s:%d: %s", l.File, l.Row, what)
	switch {
	case l.Error != "":
		return []string{head + ": refused: " + l.Error}
	case l.Outcome == importer.Differs:
		return []string{head + ": imported before with other details; nothing was changed"}
	case l.Outcome != "":
		head += ": " + strings.TrimSpace(l.Outcome+" "+l.ID)
	}
	lines := []string{head}
	for _, p := range l.Problems {
		lines = append(lines, "  "+p.Field+" "+p.Message)
	}
	if l.PaymentData {
		lines = append(lines, "  payment data is masked, and opens a review")
	}
	return lines
}

// finish prints the totals, and returns an error unless everything could be imported.
func (r *importReport) finish(stopped error) error {
	totals := fmt.Sprintf("%d accepted (%d with problems), %d imported before with other details, %d refused", r.taken, r.review, r.differ, r.refused)
	if r.dryRun {
		totals = fmt.Sprintf("dry run: %d would be accepted (%d with problems), %d refused", r.taken, r.review, r.refused)
	}
	r.say(totals)
	var failures []string
	if r.refused > 0 {
		failures = append(failures, fmt.Sprintf("%d of %d applications cannot be imported", r.refused, r.taken+r.differ+r.refused))
	}
	if r.unread > 0 {
		failures = append(failures, fmt.Sprintf("%d of the files could not be read", r.unread))
	}
	if stopped != nil || len(failures) == 0 {
		return stopped
	}
	return errors.New(strings.Join(failures, ", and "))
}
