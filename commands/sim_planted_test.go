package commands

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var plant = flag.Bool("plant", false, "build the simulation once for each planted bug, and see it fail")

var plantedBugs = []struct{ name, file, right, wrong, caughtAs string }{
	{
		"undo starts while a task is still open", "domain/undo.go",
		"r.open() && r.Purpose != PurposeOverdue", "r.open() && r.Undo", "left something behind|before access was revoked|to no workspace|welcome before",
	},
	{
		"the review ignores payment data", "domain/orchestrator.go",
		"if first && ", "if first && false && ", "access without approval",
	},
	{
		"an approval outlives a change of company", "domain/amend.go",
		"!e.Voids && len(reasons) > 0", "len(reasons) > 0", "without approval of the change",
	},
	{
		"an agent takes one task too many", "domain/dispatch/board.go",
		"b.load[a.ID] < a.MaxLoad", "b.load[a.ID] <= a.MaxLoad", "above its ceiling",
	},
	{
		"a repeated report is taken again", "domain/task_report.go",
		"case t.heldBy(c.Agent, c.Attempt):", "case t.Attempt == c.Attempt:", "ended a lease that it did not hold|two results|cites a result",
	},
	{
		"a view overlooks decided reviews", "projections/reviews.go",
		"case domain.TaskDecided, domain.TaskClosed:", "case domain.TaskClosed:", "listed as|differ from the live",
	},
}

// TestSimulationCatchesPlantedBugs shows that the simulation can fail. The source is not touched: each bug is laid
// over it for one build.
func TestSimulationCatchesPlantedBugs(t *testing.T) {
	for _, bug := range plantedBugs {
		t.Run(bug.name, func(t *testing.T) {
			path := must(filepath.Abs(filepath.Join("..", bug.file)))
			source := string(must(os.ReadFile(path)))
			require.Equal(t, 1, strings.Count(source, bug.right), "the place for this bug has moved")
			if !*plant {
				return
			}
			dir := t.TempDir()
			planted, overlay := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
			require.NoError(t, os.WriteFile(planted, []byte(strings.Replace(source, bug.right, bug.wrong, 1)), 0o600))
			require.NoError(t, os.WriteFile(overlay, must(json.Marshal(struct{ Replace map[string]string }{map[string]string{path: planted}})), 0o600))
			out, err := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay, "-run", "TestSimulation$", ".").CombinedOutput()
			require.Error(t, err, "the simulation passed")
			finding := regexp.MustCompile(`seed \d+: .*`).Find(out)
			t.Logf("%s", finding)
			assert.Regexp(t, bug.caughtAs, string(finding))
		})
	}
}
