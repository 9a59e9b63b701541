package sanctions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// published writes rows as OFAC does, with "~" for its null.
func published(rows ...string) []byte {
	return []byte(strings.ReplaceAll(strings.Join(append(rows, ofacEnd), "\r\n"), "~", "-0- "))
}

func ofacFiles() files {
	return files{
		sdnFile: published(
			`1,"INVENTED FREIGHT, S.A.",~,"ONE] [TWO",~,~,~,~,~,~,~,"Registration Number 7654321 (Nowhere); a.k.a. 'IFSA'."`,
			`2,"MADEUPOV, Ivan Petrovich","individual","ONE",~,~,~,~,~,~,~,"DOB 02 Apr 1960; nationality Nowhere; a.k.a. 'Big Vanya'; alt. DOB "`,
			`3,"PHANTOM VOYAGER","vessel","ONE",~,~,"Tug",~,~,~,~,~`,
		),
		altFile:      published(`1,11,"fka","IMAGINARY CARGO LINES",~`, `3,12,"aka","PHANTOM II",~`, `9,13,"aka","NO SUCH ENTRY",~`),
		addFile:      published(`1,21,"1 Sample Street","Sampletown","Nowhere",~`, `2,22,~,~,~,~`),
		commentsFile: published(`2,"1962; Pass"`, `2,"port X1234567 (Nowhere)."`),
	}
}

const simpleHead = "id,schema,name,aliases,birth_date,addresses,program_ids\n"

// simpleList returns a list with the rows, and then forty others.
func simpleList(rows ...string) string {
	for i := range 40 {
		rows = append(rows, fmt.Sprintf("filler-%d,Company,Filler%d,,,,ONE", i, i))
	}
	return simpleHead + strings.Join(rows, "\n") + "\n"
}

const madeupov = "p1,Person,Ivan Madeupov,,1960-04-02,,ONE"

type clock struct{ ahead atomic.Int64 }

func (c *clock) now() time.Time       { return time.Now().Add(time.Duration(c.ahead.Load())) }
func (c *clock) pass(d time.Duration) { c.ahead.Add(int64(d)) }

func open(t *testing.T, c Config) (*Screener, *clock) {
	t.Helper()
	if c.Cache == "" {
		c.Cache = t.TempDir()
	}
	clock := &clock{}
	s, err := newScreener(c, clock.now)
	require.NoError(t, err)
	return s, clock
}

func save(t *testing.T, content files) (folder string) {
	t.Helper()
	folder = t.TempDir()
	for name, data := range content {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	return folder
}

func simplePath(t *testing.T, text string) string {
	t.Helper()
	return filepath.Join(save(t, files{simpleFile: []byte(text)}), simpleFile)
}

func screen(t *testing.T, s *Screener, a onboarding.Application, cleared ...string) onboarding.Screening {
	t.Helper()
	result, err := s.Screen(t.Context(), a, cleared)
	require.NoError(t, err)
	return result
}

func company(name string) onboarding.Application {
	return onboarding.Application{Company: onboarding.Company{Name: name}, Contact: onboarding.Contact{Name: "Ada Okafor"}}
}

func ownedBy(name, born string) onboarding.Application {
	a := company("Sample 90000001 Ltd")
	a.Owners = []onboarding.Owner{{Name: name, BirthDate: born}}
	return a
}
