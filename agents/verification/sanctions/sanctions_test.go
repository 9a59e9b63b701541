package sanctions

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/mask"
	"github.com/usher-onboarding/usher/domain/message"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

func TestItIsNeverClearWithoutEveryList(t *testing.T) {
	s, _ := open(t, Config{})
	result := screen(t, s, company("Sample Ltd"))
	assert.Equal(t, onboarding.ScreeningNotRun, result.Outcome)
	assert.Equal(t, []message.Check{{Name: "sanctions", Outcome: message.NotRun}}, result.Checks())
	assert.Empty(t, result.Flags())

	s, _ = open(t, Config{OFAC: save(t, ofacFiles()), OpenSanctions: filepath.Join(t.TempDir(), "missing.csv")})
	result = screen(t, s, company("Sample Ltd"))
	assert.Equal(t, onboarding.ScreeningUnavailable, result.Outcome)
	assert.Equal(t, message.Unavailable, result.Checks()[0].Outcome)
	assert.Equal(t, []string{"sanctions_unavailable"}, result.Flags())
	assert.Contains(t, result.Lists[1].Problem, "missing.csv")
	assert.NoError(t, s.Probes()[0].Run(t.Context()))
	assert.ErrorContains(t, s.Probes()[1].Run(t.Context()), "verification.sanctions.opensanctions")

	result = screen(t, s, company("Invented Freight"))
	assert.Equal(t, []string{"sanctions_hit", "sanctions_unavailable"}, result.Flags())
	assert.Equal(t, onboarding.ScreeningUnavailable, screen(t, s, company("Invented Freight"), result.Hits[0].Key).Outcome)
}

func TestAHitIsExplainedAndTheVersionIsInTheClear(t *testing.T) {
	s, _ := open(t, Config{OFAC: save(t, ofacFiles())})
	result := screen(t, s, ownedBy("Иван Мадеупов", "1960-04-02"))
	require.Len(t, result.Hits, 1)
	hit := result.Hits[0]
	assert.Equal(t, "owners[0]", hit.Subject.Field)
	assert.Equal(t, "ofac 2", hit.Entry.List+" "+hit.Entry.ID)
	assert.Equal(t, []string{
		`"Иван Мадеупов" is like the listed name "MADEUPOV, Ivan Petrovich".`, `Only one name has "petrovich".`,
		"For the hit: the birth date 1960-04-02 is the same as the listed 02 Apr 1960 or 1962.",
	}, hit.Reasons)
	assert.Regexp(t, `^ofac_[0-9a-f]{8}_[0-9a-f]{8}$`, result.Lists[0].Version)
	assert.Equal(t, []message.Check{
		{Name: "sanctions", Outcome: message.Contradicted}, {Name: "sanctions_list_" + result.Lists[0].Version, Outcome: message.Confirmed},
	}, result.Checks())
}

func TestWhoIsAHit(t *testing.T) {
	s, _ := open(t, Config{OFAC: save(t, ofacFiles())})
	numbered, contact := company("IFSA Ltd"), company("Sample Ltd")
	numbered.Company.RegistrationNumber, contact.Contact.Name = "7654321", "Iwan Madeupov"
	for reason, a := range map[string]onboarding.Application{
		`listed alias "IMAGINARY CARGO LINES"`:       company("Imaginary Cargo Lines Ltd"),
		"bears the name of a listed person":          company("Ivan Madeupov LLC"),
		"numbers is listed too":                      numbered,
		"gives no birth date to compare":             contact,
		`listed name "INVENTED FREIGHT, S.A."`:       ownedBy("Invented Freight SA", ""),
		"Against the hit: the birth date 1990-01-01": ownedBy("Ivan Madeupov", "1990-01-01"),
		`weak alias "Big Vanya"`:                     ownedBy("Big Vanya", "1962-07-07"),
	} {
		result := screen(t, s, a)
		require.Len(t, result.Hits, 1, reason)
		assert.Contains(t, strings.Join(result.Hits[0].Reasons, " "), reason)
	}
	for _, a := range []onboarding.Application{company("Phantom Voyager"), company("IFSA Ltd"), company("No Such Entry"), ownedBy("Big Vanya", "1990-01-01")} {
		assert.Equal(t, onboarding.ScreeningClear, screen(t, s, a).Outcome, a)
	}
}

func TestAClearanceHoldsUntilTheSubjectOrTheEntryChanges(t *testing.T) {
	owner := ownedBy("Ivan Madeupov", "1990-01-01")
	s, _ := open(t, Config{OpenSanctions: simplePath(t, simpleList(madeupov))})
	key := screen(t, s, owner).Hits[0].Key
	second := ownedBy("Ada Okafor", "")
	second.Owners = append(second.Owners, onboarding.Owner{Name: "IVAN  MADEUPOV", BirthDate: "1990-01-01"})
	for _, c := range []struct {
		row     string
		who     onboarding.Application
		cleared bool
	}{
		{madeupov, owner, true},
		{madeupov, second, true},
		{"p1,Person,IVAN MADEUPOV,Quite Another,1960-04-02,New Street,ONE", owner, true},
		{madeupov, ownedBy("Ivan Madeupov", "1960-04-02"), false},
		{madeupov, ownedBy("Iwan Madeupov", "1990-01-01"), false},
		{"p1,Person,Ivan Madeupov,,1960-04-02;1990,,ONE", owner, false},
		{"p1,Person,Ivan Madeupov,,1960-04-02,,ONE;TWO", owner, false},
		{"p2,Person,Ivan Madeupov,,1960-04-02,,ONE", owner, false},
	} {
		s, _ := open(t, Config{OpenSanctions: simplePath(t, simpleList(c.row))})
		result := screen(t, s, c.who, key)
		require.Len(t, result.Hits, 1)
		assert.Equal(t, c.cleared, result.Hits[0].Cleared, c)
		assert.Equal(t, c.cleared, result.Outcome == onboarding.ScreeningCleared, c)
		assert.Equal(t, c.cleared, len(result.Flags()) == 0, c)
	}
	assert.Equal(t, "eioeniejjihjchdfakangghnopcenepf", key, "stored clearances hold these keys")
}

func TestHitsBeyondTheLimitComeUpOnceOthersAreCleared(t *testing.T) {
	var rows, cleared []string
	for i := range maxHits + 1 {
		rows = append(rows, fmt.Sprintf("p%d,Person,Ivan Madeupov,,,,ONE", i))
	}
	s, _ := open(t, Config{OpenSanctions: simplePath(t, simpleList(rows...))})
	for _, hit := range screen(t, s, ownedBy("Ivan Madeupov", "")).Hits {
		cleared = append(cleared, hit.Key)
	}
	require.Len(t, cleared, maxHits)
	result := screen(t, s, ownedBy("Ivan Madeupov", ""), cleared...)
	assert.Equal(t, onboarding.ScreeningHit, result.Outcome)
	assert.False(t, slices.Contains(cleared, result.Hits[0].Key))
}

func TestAListedAccountIsNotTheClientsPaymentData(t *testing.T) {
	s, _ := open(t, Config{OpenSanctions: simplePath(t, "id,schema,name,aliases,identifiers\nc1,Company,Invented Freight,,GB82WEST12345698765432\n")})
	result := screen(t, s, company("Invented Freight"))
	require.Len(t, result.Hits, 1)
	raw, err := json.Marshal(result)
	require.NoError(t, err)
	_, payment, err := mask.JSON(raw)
	require.NoError(t, err)
	assert.False(t, payment)
}

func TestBirthDates(t *testing.T) {
	for listed, want := range map[string]agreement{
		"02 Apr 1960": sameDay, "1960-04-02": sameDay, "1960/04/02": sameDay, "1960": withinListed, "Apr 1960": withinListed, "1960-04": withinListed,
		"circa 1961": withinListed, "1958 to 1962": withinListed, "circa 1957-1959": withinListed, "01 Jan 1960 to 31 Dec 1960": withinListed,
		"04 Feb 1960": nearListed, "1961": nearListed, "1962": differs, "1970;1960": withinListed, "spring": notCompared, "1970;spring": notCompared,
	} {
		assert.Equal(t, want, compareBirth("1960-04-02", strings.Split(listed, ";")), listed)
	}
}

func TestTheSandboxListHitsOnlyItsOwnNames(t *testing.T) {
	s, _ := open(t, Config{Sandbox: true, OFAC: "ignored"})
	for n := range 500 {
		require.Equal(t, onboarding.ScreeningClear, screen(t, s, company(fmt.Sprintf("Sample %d Ltd", 90000000+n))).Outcome)
	}
	result := screen(t, s, ownedBy("Listed Exampleperson", ""))
	assert.Equal(t, onboarding.ScreeningHit, result.Outcome)
	assert.True(t, result.Sandbox)
}

func TestSettings(t *testing.T) {
	for setting, c := range map[string]Config{
		"ofac": {OFAC: "ftp://127.0.0.1/sdn"}, "opensanctions": {OpenSanctions: "https://"}, "refresh": {Refresh: time.Millisecond}, "max_shrink": {MaxShrink: 10},
	} {
		_, err := New(c)
		assert.ErrorContains(t, err, settingPrefix+setting)
	}
	c := Config{OFAC: t.TempDir()}
	first, err := New(c)
	require.NoError(t, err)
	second, _ := New(c)
	assert.Same(t, first, second)
}
