package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// progress is a bar on standard error. It shows only on a terminal, and only for more than one item.
type progress struct{ bar *progressbar.ProgressBar }

// newProgress takes a total of -1 if it is not known.
func newProgress(cmd *cobra.Command, items string, total int64) *progress {
	f, isFile := cmd.ErrOrStderr().(*os.File)
	if !isFile || !term.IsTerminal(int(f.Fd())) || total == 0 || total == 1 {
		return &progress{}
	}
	return &progress{progressbar.NewOptions64(total, progressbar.OptionSetWriter(f), progressbar.OptionSetDescription(items),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetRenderBlankState(true))}
}

func (p *progress) add(n int) {
	if p.bar != nil {
		_ = p.bar.Add(n) // like any other print
	}
}

// clear takes the bar off the screen until its next step.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// countEvents shows a running count, once a second.
func countEvents(cmd *cobra.Command) func(more int) {
	done, shown := 0, time.Now()
	return func(more int) {
		if done += more; time.Since(shown) > time.Second {
			fmt.Fprintf(cmd.ErrOrStderr(), "%d events so far\n", done)
			shown = time.Now()
		}
	}
}
