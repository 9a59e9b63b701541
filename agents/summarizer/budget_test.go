package summarizer

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/document"
)

func TestTheTextIsTruncatedToTheBudgetAndKeepsBothEnds(t *testing.T) {
	s := serve(t, says(plain, "stop"))
	task := taskFor(t, letter, "Opening. "+strings.Repeat(note+" ", 100)+"Closing.")
	task.Budget = agents.NewBudget(4000)
	assert.True(t, summaryOf(t, newRole(t, s.config()), task).Truncated)
	call := s.calls()[0]
	assert.Equal(t, defaultOutputTokens, call.MaxTokens, "the text gives way before the answer")
	assert.Regexp(t, `(?s)^Opening\. .*\[\.\.\.\].* Closing\.$`, call.text())
	assert.InDelta(t, 2000, len(call.text()), 200, "all that the budget pays for is sent")
}

func TestASpentBudgetGivesTheDocumentsOwnSentences(t *testing.T) {
	s := serve(t, says(plain, "stop"))
	task := taskFor(t, letter, note)
	task.Budget = agents.NewBudget(500)
	assert.Equal(t, document.Summary{Text: note, Truncated: true}, summaryOf(t, newRole(t, s.config()), task))
	assert.Empty(t, s.calls())
}

func TestAFreeModelNeedsNoBudget(t *testing.T) {
	config := serve(t, says(plain, "stop")).config()
	config.Prices["sample"] = Price{Input: new(0.0), Output: new(0.0)}
	task := taskFor(t, letter, note)
	task.Budget = agents.NewBudget(0)
	assert.Equal(t, document.Summary{Text: "The ferry stops.", Model: "sample"}, summaryOf(t, newRole(t, config), task))
}

func TestAServerThatIgnoresTheLimitIsReportedAndNotCalledAgain(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ chat) { complete(w, plain, "stop", 100, 5000) })
	role, task := newRole(t, s.config()), taskFor(t, letter, note)
	summaryOf(t, role, task)
	assert.EqualValues(t, 10_100, task.Budget.SpentMicros())
	_, err := attempt(t, role, taskFor(t, letter, note))
	assert.ErrorContains(t, err, "obeys max_tokens")
	assert.Len(t, s.calls(), 1)
}

// The server here keeps its own bill, with the dearest tokenizer there can be: it normalises, then makes a token of
// every byte. It writes as much as it is allowed, and charges for replies that never arrive.
func TestTheBillNeverPassesTheBudget(t *testing.T) {
	var mu sync.Mutex
	var price [2]float64
	var bill float64
	var faults *rand.Rand
	s := serve(t, func(w http.ResponseWriter, r *http.Request, c chat) {
		mu.Lock()
		defer mu.Unlock()
		fault := faults.IntN(8)
		if fault == 0 && c.MaxTokens > 0 {
			refuses(400, "max_tokens is not supported")(w, r, c)
			return
		}
		input, output := 256+len(norm.NFKC.String(c.Messages[0].Content+c.text())), c.MaxTokens+c.MaxCompletionTokens
		assert.Positive(t, output)
		bill += float64(input)*price[0] + float64(output)*price[1]
		switch fault {
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			refuses(502, "upstream")(w, r, c)
		case 3:
			complete(w, plain, "stop", 0, 0)
		case 4:
			complete(w, `{"summ`, "length", input, output)
		default:
			complete(w, plain, "stop", input, output)
		}
	})
	pieces := []string{note + " ", "1,2,3;", "渡し船は冬に止まる。", "\ufdfa", "㍿", "🙂", "e\u0301", "\n"}
	var truncated, whole int
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 1))
		mu.Lock()
		price, bill, faults = [2]float64{random.Float64() * 10, random.Float64() * 30}, 0, rand.New(rand.NewPCG(seed, 2))
		config := s.config()
		config.Prices["sample"] = Price{Input: new(price[0]), Output: new(price[1])}
		mu.Unlock()
		config.MaxOutputTokens = 50 + random.IntN(1000)
		text := strings.Repeat(pieces[random.IntN(len(pieces))]+pieces[random.IntN(len(pieces))], 1+random.IntN(100))
		role, task := newRole(t, config), taskFor(t, document.Classification{Type: document.Invoice}, text)
		budget, spent := random.Int64N(80_000), int64(0)
		for range 4 {
			task.Budget = agents.NewBudget(budget - spent)
			if summary, _ := attempt(t, role, task); summary.Model != "" && summary.Truncated {
				truncated++
			} else if summary.Model != "" {
				whole++
			}
			spent += task.Budget.SpentMicros()
			mu.Lock()
			billed := bill
			mu.Unlock()
			require.LessOrEqual(t, spent, budget, "seed %d", seed)
			require.LessOrEqual(t, billed, float64(spent)+1e-6, "seed %d", seed)
		}
	}
	assert.Greater(t, truncated, 10)
	assert.Greater(t, whole, 10)
}
