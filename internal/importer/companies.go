package importer

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"os"

	"github.com/usher-onboarding/usher/agents/intake"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// companies joins the rows of each company, wherever they stand in a sheet. The rows wait in a temporary file, and
// memory holds only a short index entry for each.
type companies struct {
	file *os.File
	out  *bufio.Writer
	rows []indexed
	// groups holds each application's rows, by their places in rows.
	groups [][]int32
}

// spooled is a row in the temporary file.
type spooled struct {
	Row         int
	Application onboarding.Application
	Faults      []onboarding.Problem
}

type indexed struct {
	end int64
	// name is zero for a row that joins no other.
	name  [16]byte
	place place
}

// place tells apart the companies of one name: by country, region and registration number. Each may be unknown.
type place [3]string

func newCompanies() (*companies, error) {
	file, err := os.CreateTemp("", "usher-import-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that not even a kill leaves it behind; Windows refuses until it is closed
	return &companies{file: file, out: bufio.NewWriter(file)}, nil
}

func (c *companies) close() {
	_ = c.file.Close() // nothing in it is needed any more
	_ = os.Remove(c.file.Name())
}

func (c *companies) add(row spooled) error {
	a := row.Application
	company := intake.Normalise(onboarding.Application{Company: onboarding.Company{
		Name: a.Company.Name, Country: a.Company.Country, Region: a.Company.Region, RegistrationNumber: a.Company.RegistrationNumber,
	}}).Company
	entry := indexed{place: place{company.Country, nameKey(company.Region), numberKey(company.RegistrationNumber)}}
	// A row that would be refused stays alone, so that it is reported and its company is not held up.
	alone := a
	if alone.Users = nil; a.Contact.Name == "" && a.Contact.Email == "" {
		alone.Contact.Email = "someone@another.row"
	}
	if len(row.Faults) == 0 && len(onboarding.Check(alone)) == 0 {
		sum := sha256.Sum256([]byte(nameKey(company.Name)))
		entry.name = [16]byte(sum[:])
	}
	text, err := json.Marshal(row)
	if err != nil {
		return err
	}
	entry.end = c.start(len(c.rows)) + int64(len(text))
	c.rows = append(c.rows, entry)
	_, err = c.out.Write(text)
	return err
}

func (c *companies) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return c.rows[i-1].end
}

// group gives the same companies for the rows in any order. A row that leaves part of its place out belongs to the
// company of its name, if that name has only one. No row may be added afterwards.
func (c *companies) group() {
	type key struct {
		name  [16]byte
		place place
	}
	// stated holds what the rows of each name say of its place, with a mark for each part on which they differ.
	const differs = "\x00"
	stated := map[[16]byte]place{}
	for _, row := range c.rows {
		known := stated[row.name]
		for i, part := range row.place {
			if part != "" && known[i] != "" && part != known[i] {
				part = differs
			}
			known[i] = cmp.Or(part, known[i])
		}
		stated[row.name] = known
	}
	groups := map[key]int{}
	for i, row := range c.rows {
		k := key{row.name, stated[row.name]}
		for part := range k.place {
			if k.place[part] == differs {
				k.place[part] = row.place[part]
			}
		}
		g, seen := groups[k]
		if !seen || row.name == [16]byte{} {
			g, groups[k], c.groups = len(c.groups), len(c.groups), append(c.groups, nil)
		}
		c.groups[g] = append(c.groups[g], int32(i))
	}
}

// each gives out the applications in the order of their first rows.
func (c *companies) each(take func(Entry) error) error {
	if err := c.out.Flush(); err != nil {
		return err
	}
	for _, group := range c.groups {
		var j joining
		for _, i := range group {
			text := make([]byte, c.rows[i].end-c.start(int(i)))
			var row spooled
			if _, err := c.file.ReadAt(text, c.start(int(i))); err != nil {
				return err
			}
			if err := json.Unmarshal(text, &row); err != nil {
				return err
			}
			j.add(row)
		}
		if err := take(j.entry()); err != nil {
			return err
		}
	}
	return nil
}
