package domain

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Condition is a test on the state. It has an answer for every state, so a missing value can never stall a step:
// the value at Path must meet every comparison that is set, and a missing one meets none.
type Condition struct {
	Path string `json:"path,omitempty" yaml:"path"`
	// Equals and In compare text, numbers and truth values by their spelling, ignoring case.
	Equals *string  `json:"equals,omitempty" yaml:"equals"`
	In     []string `json:"in,omitempty" yaml:"in"`
	Above  *float64 `json:"above,omitempty" yaml:"above"`
	Below  *float64 `json:"below,omitempty" yaml:"below"`
	Exists *bool    `json:"exists,omitempty" yaml:"exists"`

	All []Condition `json:"all,omitempty" yaml:"all"`
	Any []Condition `json:"any,omitempty" yaml:"any"`
	Not *Condition  `json:"not,omitempty" yaml:"not"`
}

// Holds evaluates the condition.
func (c Condition) Holds(s State) bool {
	holds := func(c Condition) bool { return c.Holds(s) }
	fails := func(c Condition) bool { return !c.Holds(s) }
	return (c.Path == "" || c.compare(s.At(c.Path))) &&
		!slices.ContainsFunc(c.All, fails) &&
		(len(c.Any) == 0 || slices.ContainsFunc(c.Any, holds)) &&
		(c.Not == nil || fails(*c.Not))
}

func (c Condition) compare(value []byte) bool {
	exists := value != nil && string(value) != "null"
	var text string
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	same := func(want string) bool { return exists && strings.EqualFold(text, want) }
	number, err := strconv.ParseFloat(text, 64)
	return (c.Exists == nil || *c.Exists == exists) &&
		(c.Equals == nil || same(*c.Equals)) &&
		(len(c.In) == 0 || slices.ContainsFunc(c.In, same)) &&
		(c.Above == nil || err == nil && number > *c.Above) &&
		(c.Below == nil || err == nil && number < *c.Below)
}
