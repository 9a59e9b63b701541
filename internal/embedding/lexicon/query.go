package lexicon

import (
	"math"
	"slices"
	"strings"
)

const (
	// maxParts bounds the subjects and words of a query, so that each has a bit.
	maxParts = 64
	// A subject says more than a word.
	wordWeight, subjectWeight = 1, 2
	// enough is the share of a clause's weight that a text needs, to bear on it.
	enough = 0.6
)

// Query is a text to search for, as a list of parts: the subjects that it names, and its words.
type Query struct {
	// ways holds the phrases that count for a part, by their first stem.
	ways    map[string][]way
	names   []string
	weights []float64
	// clauses hold, as bits, the parts that together say one thing.
	clauses []uint64
}

type way struct {
	stems []string
	part  int
}

// Query reads a text. Commas, semicolons, line ends and "or" divide it into clauses, of which any will do. A
// clause in double quotes is one phrase, for which no other name will do.
func (g *Glossary) Query(text string) *Query {
	q := &Query{ways: map[string][]way{}}
	for clause := range strings.FieldsFuncSeq(strings.ReplaceAll(text, " or ", ","), func(r rune) bool { return strings.ContainsRune(",;\n", r) }) {
		if parts := q.read(g, strings.TrimSpace(clause)); parts != 0 {
			q.clauses = append(q.clauses, parts)
		}
	}
	// With nothing but idle words, as in "IT" or "question", they are what is wanted.
	if words := stems(text); len(q.clauses) == 0 && len(words) > 0 {
		q.clauses = []uint64{q.addPhrase(words)}
	}
	return q
}

// read adds a clause's parts, and returns their bits.
func (q *Query) read(g *Glossary, clause string) (parts uint64) {
	words := stems(clause)
	if len(words) > 0 && clause[0] == '"' && strings.IndexByte(clause[1:], '"') == len(clause)-2 {
		return q.addPhrase(words)
	}
	for len(words) > 0 {
		subjects, length := g.at(words)
		for _, subject := range subjects {
			parts |= q.add("="+subject, subjectWeight, g.subjects[subject]...)
		}
		switch {
		case length > 0:
			q.addPhrase(words[:length]) // the very words rank first
		case len(words) > 1 && Unspaced(words[0]) && Unspaced(words[1]):
			// One character says too little, so a run of them is read in overlapping pairs.
			if parts |= q.addPhrase(words[:2]); len(words) == 2 || !Unspaced(words[2]) {
				length = 2
			}
		case !idle[words[0]]:
			parts |= q.addPhrase(words[:1])
		}
		words = words[max(length, 1):]
	}
	return parts
}

func (q *Query) addPhrase(words []string) uint64 {
	return q.add(strings.Join(words, " "), wordWeight, words)
}

// add returns the part's bit.
func (q *Query) add(name string, weight float64, phrases ...[]string) uint64 {
	if part := slices.Index(q.names, name); part >= 0 {
		return 1 << part
	}
	part := len(q.names)
	if part == maxParts {
		return 0
	}
	q.names, q.weights = append(q.names, name), append(q.weights, weight)
	for _, p := range phrases {
		q.ways[p[0]] = append(q.ways[p[0]], way{p, part})
	}
	return 1 << part
}

// Match is how a text answers a query.
type Match struct {
	// Score is its BM25 score among the texts that were ranked with it, and 0 if it has no part of the query.
	Score float64
	// Bears says that two neighbouring sentences of its writer's own hold most of a clause.
	Bears bool
}

// Rank matches each of the texts.
func (q *Query) Rank(texts []Terms) []Match {
	const k1, b = 1.2, 0.75 // BM25's usual constants
	matches, counts := make([]Match, len(texts)), make([][]float64, len(texts))
	holders, total := make([]float64, len(q.names)), 0
	for i, terms := range texts {
		counts[i], matches[i].Bears = q.scan(terms)
		total += len(terms)
		for part, count := range counts[i] {
			holders[part] += min(count, 1)
		}
	}
	n := float64(len(texts))
	for i, terms := range texts {
		for part, count := range counts[i] {
			rarity := math.Log(1 + (n-holders[part]+0.5)/(holders[part]+0.5))
			matches[i].Score += q.weights[part] * rarity * count * (k1 + 1) / (count + k1*(1-b+b*float64(len(terms))*n/float64(total)))
		}
	}
	return matches
}

// scan counts each part in a text. counts is nil if there is none.
func (q *Query) scan(terms Terms) (counts []float64, bears bool) {
	var previous, current uint64
	own := true
	for rest := string(terms); rest != ""; {
		var word string
		switch word, rest, _ = strings.Cut(rest, " "); word {
		case quotesBegin:
			own = false
		case sentenceEnd:
			bears = bears || own && current != 0 && q.holdsClause(previous|current)
			previous, current = current, 0
		}
		for _, w := range q.ways[word] {
			if continues(rest, w.stems[1:]) {
				if counts == nil {
					counts = make([]float64, len(q.names))
				}
				counts[w.part]++
				current |= 1 << w.part
			}
		}
	}
	return counts, bears
}

func continues(rest string, stems []string) bool {
	for _, want := range stems {
		var word string
		if word, rest, _ = strings.Cut(rest, " "); word != want {
			return false
		}
	}
	return true
}

func (q *Query) holdsClause(found uint64) bool {
	return slices.ContainsFunc(q.clauses, func(clause uint64) bool { return q.weigh(clause&found) >= enough*q.weigh(clause) })
}

func (q *Query) weigh(parts uint64) (sum float64) {
	for part, weight := range q.weights {
		if parts&(1<<part) != 0 {
			sum += weight
		}
	}
	return sum
}
