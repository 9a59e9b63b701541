package sanctions

import (
	"github.com/usher-onboarding/usher/domain/names"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// list is one version of a list, ready to search. It never changes.
type list struct {
	version           string
	entries           []entry
	people, companies register
}

// register holds the names of one kind.
type register struct {
	index *names.Index
	names []listedName
}

type listedName struct {
	text  string
	entry *entry
	weak  bool
}

func newList(f format, version string, entries []entry) *list {
	for i := range entries {
		entries[i].List = f.name
	}
	return &list{version, entries, newRegister(names.Person, entries, typeOrganisation), newRegister(names.Company, entries, typePerson)}
}

func newRegister(kind names.Kind, entries []entry, except string) (r register) {
	var texts []string
	for i := range entries {
		e := &entries[i]
		if e.Type == except {
			continue
		}
		for group, all := range [][]string{{e.Name}, e.Aliases, e.weak} {
			for _, text := range all {
				texts, r.names = append(texts, text), append(r.names, listedName{text, e, group == 2})
			}
		}
	}
	r.index = names.NewIndex(kind, texts)
	return r
}

// soleTraderScore is the least score for a company's name to be taken for a listed person's. Between kinds, a near
// miss is nearly always chance.
const soleTraderScore = 0.9

// search returns a hit for each entry that may be the subject, under the entry's likeliest name.
func (l *list) search(who subject) (hits []onboarding.Hit) {
	type candidate struct {
		listedName
		names.Match
	}
	var best []candidate
	places := map[*entry]int{}
	look := func(r register, least float64) {
		for _, found := range r.index.Search(who.Name) {
			c := candidate{r.names[found.Position], found.Match}
			if c.Score < least || c.weak && !who.corroboratedBy(c.entry) {
				continue
			}
			if i, seen := places[c.entry]; !seen {
				places[c.entry], best = len(best), append(best, c)
			} else if c.Score > best[i].Score {
				best[i] = c
			}
		}
	}
	if who.company {
		look(l.companies, 0)
		look(l.people, soleTraderScore)
	} else {
		look(l.people, 0)
	}
	if who.mayBeCompany {
		look(l.companies, 0)
	}
	for _, c := range best {
		hits = append(hits, who.hit(c.listedName, c.Match))
	}
	return hits
}
