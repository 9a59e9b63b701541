package openid

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// claims is what a provider says of a person.
type claims map[string]json.RawMessage

// with lays later claims over these. A verification belongs to the address that came with it.
func (c claims) with(later claims) claims {
	all := maps.Clone(c)
	if later["email"] != nil && string(later["email"]) != string(c["email"]) {
		delete(all, "email_verified")
	}
	maps.Copy(all, later)
	return all
}

// values returns a claim that is a text, a list of texts, or an object whose keys count. A name that is not a claim
// itself is a path with dots.
func (c claims) values(name string) []string {
	var (
		one   string
		list  []string
		inner claims
	)
	switch raw, found := c[name]; {
	case !found:
		if first, rest, dotted := strings.Cut(name, "."); dotted && json.Unmarshal(c[first], &inner) == nil {
			return inner.values(rest)
		}
	case json.Unmarshal(raw, &list) == nil:
		return list
	case json.Unmarshal(raw, &one) == nil:
		return []string{one}
	case json.Unmarshal(raw, &inner) == nil:
		return slices.Sorted(maps.Keys(inner))
	}
	return nil
}
