package names

import (
	"hash/fnv"
	"maps"
	"math/bits"
	"slices"
)

// Index finds, among many names, those that Compare matches with a given one. It is safe for concurrent use.
//
// The costs allow a match at most one pair of words whose consonants differ. So a candidate either shares the
// consonants of all but one of the words of one name, or is as a whole within two edits, or is an acronym.
type Index struct {
	kind     Kind
	readings []listed
	// first holds where each name's readings begin.
	first []int32
	runs  map[uint64][]posting
}

// listed is one reading of an indexed name.
type listed struct {
	name
	position int32
	needed   uint32
	// core is the name without its fillers.
	core span
}

// posting says that some words of a reading have certain consonants.
type posting struct {
	reading int32
	words   uint32
}

// Found is a name that matches.
type Found struct {
	// Position is the name's place among those given to NewIndex.
	Position int
	Match
}

// NewIndex indexes names of one kind.
func NewIndex(kind Kind, all []string) *Index {
	x := &Index{kind: kind, runs: map[uint64][]posting{}}
	for position, text := range all {
		x.first = append(x.first, int32(len(x.readings)))
		for _, n := range readings(kind, text) {
			n.keys(kind, func(key uint64, words uint32) {
				x.runs[key] = append(x.runs[key], posting{int32(len(x.readings)), words})
			})
			x.readings = append(x.readings, listed{n, int32(position), n.needed(), n.core()})
		}
	}
	x.first = append(x.first, int32(len(x.readings)))
	return x
}

// keys gives the consonants of every word and run of words, and of a company's acronym.
func (n *name) keys(kind Kind, each func(key uint64, words uint32)) {
	key := func(consonants string) uint64 {
		h := fnv.New64a()
		_, _ = h.Write([]byte(consonants)) // cannot fail
		return h.Sum64()
	}
	var acronym []byte
	for from := range n.words {
		acronym = append(acronym, n.word(from)[0])
		for to := from + 1; to <= min(from+maxJoined, len(n.words)); to++ {
			s := n.span(from, to)
			if each(key(s.consonants), s.words()); len(s.text) > 3 {
				each(key(s.text), s.words()) // a break between words can change their sounds
			}
		}
	}
	if kind == Company && n.form > anyForm {
		if len(acronym) == 1 {
			acronym = []byte(n.text)
		}
		each(key("."+string(acronym)), ^uint32(0))
	}
}

// needed returns the words that a match cannot do without.
func (n *name) needed() (words uint32) {
	for i, w := range n.words {
		if w.role == proper && len(n.word(i)) > 2 {
			words |= 1 << i
		}
	}
	return words
}

// Search returns the names that match, in the order in which they were given.
func (x *Index) Search(text string) (found []Found) {
	queries := readings(x.kind, text)
	matched := map[int32]bool{}
	for i := range queries {
		x.candidates(&queries[i], func(l *listed) {
			var v verdict
			if v.judge(x.kind, &queries[i], &l.name); v.cost <= tolerance {
				matched[l.position] = true
			}
		})
	}
	for _, position := range slices.Sorted(maps.Keys(matched)) {
		if m := explain(x.kind, queries, x.readingsAt(position)); m.Match {
			found = append(found, Found{int(position), m})
		}
	}
	return found
}

func (x *Index) readingsAt(position int32) (all []name) {
	for _, l := range x.readings[x.first[position]:x.first[position+1]] {
		all = append(all, l.name)
	}
	return all
}

func (x *Index) candidates(q *name, each func(*listed)) {
	type cover struct{ ours, theirs uint32 }
	covers := map[int32]cover{}
	q.keys(x.kind, func(key uint64, words uint32) {
		for _, p := range x.runs[key] {
			c := covers[p.reading]
			covers[p.reading] = cover{c.ours | words, c.theirs | p.words}
		}
	})
	needed := q.needed()
	for reading, c := range covers {
		l := &x.readings[reading]
		ours, theirs := bits.OnesCount32(needed&^c.ours), bits.OnesCount32(l.needed&^c.theirs)
		if min(ours, theirs) <= 1 {
			each(l)
		}
	}
	whole, core := q.span(0, len(q.words)), q.core()
	for i := range x.readings {
		l := &x.readings[i]
		if near(&core, &l.core) || len(whole.text) > len(core.text) && near(&whole, &l.core) {
			each(l)
		} else if len(l.text) > len(l.core.text) && len(l.words) <= maxJoined {
			if theirs := l.span(0, len(l.words)); near(&core, &theirs) {
				each(l)
			}
		}
	}
}

func near(a, b *span) bool {
	return bits.OnesCount32(a.letters^b.letters) <= 4 && min(edits(a.sound, b.sound, 2), edits(a.text, b.text, 2)) < farApart
}

func (n *name) core() (core span) {
	if n.having(filler) == 0 {
		return n.span(0, len(n.words))
	}
	for i, w := range n.words {
		if s := n.span(i, i+1); w.role != filler {
			core.text, core.sound, core.letters = core.text+s.text, core.sound+s.sound, core.letters|s.letters
		}
	}
	return core
}
