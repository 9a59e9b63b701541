// Package sanctions screens a company, its contact and its owners against OFAC's files and OpenSanctions' CSV.
package sanctions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"weak"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	settingPrefix = "verification.sanctions."
	// DefaultRefresh is the Refresh of a Config that gives none.
	DefaultRefresh   = 6 * time.Hour
	defaultMaxShrink = 0.1
	// maxHits is the most that a result shows. The open ones come first, so none is hidden for good.
	maxHits = 50
)

// Config names the lists. With none, screening is not run.
type Config struct {
	// OFAC is the folder that holds sdn.csv and alt.csv, and perhaps add.csv and sdn_comments.csv: a path or a URL.
	OFAC string `yaml:"ofac"`
	// OpenSanctions is the path or URL of a file in the form of targets.simple.csv.
	OpenSanctions string `yaml:"opensanctions"`
	// Refresh is the time between downloads (6h), and so how late a new entry may be seen. A path is also read
	// whenever it changes.
	Refresh time.Duration `yaml:"refresh"`
	// MaxShrink is the share of its names that a list may lose at once (0.1). More is taken for a damaged copy.
	MaxShrink float64 `yaml:"max_shrink"`
	// Cache is the folder that keeps the last good lists over a restart (usher/sanctions in the user's cache folder).
	Cache string `yaml:"cache"`
	// Sandbox puts a small list of invented names in place of all others.
	Sandbox bool `yaml:"-"`
}

// Screener holds the lists, and reads them when they are first needed or due. It is safe for concurrent use.
type Screener struct {
	sources []*source
	sandbox bool
}

var screeners = struct {
	sync.Mutex
	byConfig map[Config]weak.Pointer[Screener]
}{byConfig: map[Config]weak.Pointer[Screener]{}}

// New checks the settings and contacts nothing. Callers in one process with the same Config share a Screener, so
// that a list is downloaded and held once, and none of them is a version behind another.
func New(c Config) (*Screener, error) {
	screeners.Lock()
	defer screeners.Unlock()
	if s := screeners.byConfig[c].Value(); s != nil {
		return s, nil
	}
	s, err := newScreener(c, time.Now)
	if err == nil {
		screeners.byConfig[c] = weak.Make(s)
	}
	return s, err
}

func newScreener(c Config, now func() time.Time) (*Screener, error) {
	if c.Sandbox {
		src, err := sandboxSource(now)
		return &Screener{sources: []*source{src}, sandbox: true}, err
	}
	if c.Refresh != 0 && c.Refresh < time.Second {
		return nil, errors.New(settingPrefix + "refresh must be a second or more, such as 6h")
	}
	if !(c.MaxShrink >= 0 && c.MaxShrink <= 1) {
		return nil, errors.New(settingPrefix + "max_shrink must be a share between 0 and 1, such as 0.1")
	}
	s := &Screener{}
	for i, where := range []string{c.OFAC, c.OpenSanctions} {
		if where = strings.TrimSpace(where); where == "" {
			continue
		}
		f := []format{ofacFormat, simpleFormat}[i]
		from, err := originOf(f, where)
		if err != nil {
			return nil, fmt.Errorf("%s%s %w", settingPrefix, f.name, err)
		}
		s.sources = append(s.sources, &source{
			format: f, origin: from, kept: keptAt(c.Cache, f.name, where), now: now,
			refresh: cmp.Or(c.Refresh, DefaultRefresh), maxShrink: cmp.Or(c.MaxShrink, defaultMaxShrink),
		})
	}
	return s, nil
}

// Screen looks for the company, the contact and the owners in every list. A hit whose key is in cleared is shown
// as cleared. A list that cannot be loaded is no error, but a result that needs a person. While a list is first being
// loaded, Screen waits, and in the end returns a deferral.
func (s *Screener) Screen(ctx context.Context, record onboarding.Application, cleared []string) (onboarding.Screening, error) {
	if len(s.sources) == 0 {
		return onboarding.Screening{Outcome: onboarding.ScreeningNotRun, Detail: "No sanctions list is configured, so nobody was screened."}, nil
	}
	result, subjects := onboarding.Screening{Sandbox: s.sandbox}, subjectsOf(record)
	for _, who := range subjects {
		result.Screened = append(result.Screened, who.Subject)
	}
	for _, src := range s.sources {
		l, status, err := src.current(ctx)
		if err != nil {
			return onboarding.Screening{}, err
		}
		if result.Lists = append(result.Lists, status); l == nil {
			continue
		}
		for _, who := range subjects {
			if err := ctx.Err(); err != nil {
				return onboarding.Screening{}, err
			}
			result.Hits = append(result.Hits, l.search(who)...)
		}
	}
	if conclude(&result, cleared); strings.TrimSpace(record.Contact.Name) == "" {
		result.Detail += " The contact has no name, and was not screened."
	}
	return result, nil
}

// conclude marks and orders the hits, and says what they come to.
func conclude(result *onboarding.Screening, cleared []string) {
	isCleared := map[string]bool{}
	for _, key := range cleared {
		isCleared[key] = true
	}
	var open, closed []onboarding.Hit
	slices.SortStableFunc(result.Hits, func(a, b onboarding.Hit) int { return cmp.Compare(b.Score, a.Score) })
	for _, hit := range result.Hits {
		if hit.Cleared = isCleared[hit.Key]; hit.Cleared {
			closed = append(closed, hit)
		} else {
			open = append(open, hit)
		}
	}
	missing := slices.ContainsFunc(result.Lists, func(l onboarding.SanctionsList) bool { return l.Version == "" })
	switch {
	case len(open) > 0:
		result.Outcome, result.Detail = onboarding.ScreeningHit, fmt.Sprintf("Possible matches for a person to decide: %d.", len(open))
	case missing:
		result.Outcome, result.Detail = onboarding.ScreeningUnavailable, "The screening is incomplete."
	case len(closed) > 0:
		result.Outcome, result.Detail = onboarding.ScreeningCleared, "A person has already cleared every possible match."
	default:
		result.Outcome, result.Detail = onboarding.ScreeningClear, "No listed name is like any that was screened."
	}
	if missing {
		result.Detail += " A list could not be loaded: search it by hand."
	}
	if result.Hits = slices.Concat(open, closed); len(result.Hits) > maxHits {
		result.Hits = result.Hits[:maxHits]
		result.Detail += fmt.Sprintf(" Only %d are shown, and an approval clears only those.", maxHits)
	}
}

// Lists returns the lists that Screen would search now, and waits as it does.
func (s *Screener) Lists(ctx context.Context) (lists []onboarding.SanctionsList, err error) {
	for _, src := range s.sources {
		_, status, err := src.current(ctx)
		if err != nil {
			return nil, err
		}
		lists = append(lists, status)
	}
	return lists, nil
}

// Probes returns, for each configured list, a check that it can be read now and would be accepted.
func (s *Screener) Probes() (probes []agents.Probe) {
	for _, src := range s.sources {
		if !s.sandbox {
			probes = append(probes, agents.Probe{Name: src.format.title, Run: src.probe})
		}
	}
	return probes
}
