package names

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func requireMatches(t *testing.T, kind Kind, want bool, pairs ...string) {
	t.Helper()
	for _, pair := range pairs {
		a, b, _ := strings.Cut(pair, " | ")
		m := Compare(kind, a, b)
		assert.Equal(t, want, m.Match, "%s: %v", pair, m)
		assert.Equal(t, want, len(NewIndex(kind, []string{a}).Search(b)) == 1, "search for %s in %s", b, a)
		assert.Equal(t, want, len(NewIndex(kind, []string{b}).Search(a)) == 1, "search for %s in %s", a, b)
	}
}

func TestPeople(t *testing.T) {
	requireMatches(t, Person, true,
		"Ada Okafor | OKAFOR, Ada", "Dr Ada Okafor | Ada Ngozi Okafor", "A. Okafor | Ada Okafor", "AN Okafor | Ada-Ngozi Okafor",
		"AdaOkafor | Ada Okafor", "Ada Okafro | Ada Okafor", "Ada 0kafor | Ada Okafor", "Ada Oka\u200bfor | Ada Okafor",
		"Jörg Müßig | JOERG MUESSIG", "Юрий Выдумкин | Yuri Vydumkin", "Γιώργος Παράδειγμα | Giorgos Paradeigma",
		"محمد كريم | Muhammad Karim", "王小明 | Wang Xiaoming", "김민수 | Kim Min-su",
		"Abd al-Karim Yusuf | Abdulkarim Yousef", "Alex Sample | Alexander Sample", "Ben Sample | SAMPLE, Ben A.",
	)
	requireMatches(t, Person, false,
		"Ada Okafor | Ada Okonkwo", "Ada Okafor | Ngozi Okafor", "Okafor | Ada Okafor", "A. O. | Ada Okafor", "Ben Sample | Tom Sample",
		"Ada N. Okafor | Ada Chioma Okafor", "Karim bin Yusuf | Yusuf bin Karim", "Li Wei | Lu Wei", "王小明 | 王小平",
		"Ali Akbar Samplei | Ali as-Inventi", " | ", "? | ?",
	)
}

func TestCompanies(t *testing.T) {
	requireMatches(t, Company, true,
		"Sample Works Ltd | SAMPLE WORKS LIMITED", "ООО «Выдумка» | Vydumka LLC", "MusterwerkGmbH | Musterwerk GmbH",
		"Musterwerk Aktiengesellshaft | Musterwerk AG", "X.Y.Z. & Co. | XYZ Company", "The Inventrum | Inventrom",
		"Inventrum Group | Inventrum S.A.", "Inventrum (Nowhere) Ltd | Inventrum", "Bank Inventrum | Inventrum Bank",
		"Invented Growth Fund II LP | Invented Growth Fund III LP", "U.S. Sample Works | United States Sample Works",
		"NMW AG | Neue Muster Werke AG", "Sample Intl Freight | Sample International Freight",
	)
	requireMatches(t, Company, false,
		"Sample 90000001 Ltd | Sample 90000002 Ltd", "Sample Freight Ltd | Sample Foods Ltd", "Sample Ltd | Sample Freight Ltd",
		"XY plc | XZ plc", "X.Y.Z. Company | Z.Y.X. Company", "NMW Ltd | Neue Muster Werke AG", "Alpha GmbH | Omega GmbH", "Latch | Dash",
	)
}

func TestReasonsNameEachDifference(t *testing.T) {
	assert.Equal(t, Match{Score: 1, Match: true, Reasons: []string{"The names have the same words."}}, Compare(Person, "Zoë O'Sample", "OSAMPLE, Zoe"))
	assert.Equal(t, Match{Score: 0.89, Match: true, Reasons: []string{`"ada" agrees, by initials, with "a".`, `Only one name has "ngozi".`}},
		Compare(Person, "A Okafor", "Ada Ngozi Okafor"))
}

func checkLaws(t *testing.T, kind Kind, a, b string) {
	m := Compare(kind, a, b)
	require.Equal(t, m.Score, Compare(kind, b, a).Score, "%q and %q", a, b)
	require.True(t, 0 <= m.Score && m.Score <= 1 && m.Match == (m.Score >= 0.8) && len(m.Reasons) > 0, "%q and %q: %v", a, b, m)
	if len(readings(kind, a)) > 0 {
		require.Equal(t, 1.0, Compare(kind, a, a).Score, a)
		require.Len(t, NewIndex(kind, []string{a}).Search(a), 1, a)
	}
}

func TestScoresAreSymmetricAndANameFindsItself(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, kind := range []Kind{Person, Company} {
		for _, text := range invent(random, kind, 300) {
			checkLaws(t, kind, text, garble(random, garble(random, text)))
		}
		checkLaws(t, kind, strings.Repeat("ﷺ x ", 500), strings.Repeat("a b", 9000))
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("Abd al-Karim bin Yusuf", "YUSUF, Abdulkarim")
	f.Add("ООО «Выдумка» (Nowhere) II", "王小明 S.A./X & Co")
	f.Fuzz(func(t *testing.T, a, b string) {
		checkLaws(t, Person, a, b)
		checkLaws(t, Company, a, b)
	})
}
