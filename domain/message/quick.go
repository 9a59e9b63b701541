package message

import (
	"math"
	"math/big"
	"slices"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A test tells whether a value meets a schema. The library's validator also keeps what it needs to explain a failure,
// which was a tenth of the engine's work, so it is asked only about a message that has failed its test.
type test func(value any) bool

// testFor knows the keywords that the two published schemas use. A test in this package keeps them to those, and
// compares its verdicts with the library's.
func testFor(s *jsonschema.Schema) test {
	if s == nil {
		return func(any) bool { return true }
	}
	var all []test
	if s.Types != nil {
		all = append(all, typeTest(s))
	} else if len(s.Properties)+len(s.Required) > 0 || s.Pattern != nil {
		forObjects, forStrings := objectTest(s), stringTest(s)
		all = append(all, func(v any) bool {
			switch v.(type) {
			case object:
				return forObjects(v)
			case string:
				return forStrings(v)
			}
			return true
		})
	}
	if s.Const != nil {
		all = append(all, func(v any) bool { _, text := v.(string); return text && v == *s.Const })
	}
	if s.Enum != nil {
		all = append(all, func(v any) bool { _, text := v.(string); return text && slices.Contains(s.Enum.Values, v) })
	}
	if s.Ref != nil {
		all = append(all, testFor(s.Ref))
	}
	for _, each := range s.AllOf {
		all = append(all, testFor(each))
	}
	if s.Not != nil {
		forbidden := testFor(s.Not)
		all = append(all, func(v any) bool { return !forbidden(v) })
	}
	if s.If != nil {
		condition, then, otherwise := testFor(s.If), testFor(s.Then), testFor(s.Else)
		all = append(all, func(v any) bool {
			if condition(v) {
				return then(v)
			}
			return otherwise(v)
		})
	}
	return func(v any) bool { return !slices.ContainsFunc(all, func(t test) bool { return !t(v) }) }
}

func typeTest(s *jsonschema.Schema) test {
	switch name := s.Types.ToStrings()[0]; name {
	case "object":
		return objectTest(s)
	case "array":
		return arrayTest(s)
	case "string":
		return stringTest(s)
	case "boolean":
		return func(v any) bool { _, ok := v.(bool); return ok }
	default:
		return numberTest(s, name == "integer")
	}
}

func objectTest(s *jsonschema.Schema) test {
	members := map[string]test{}
	for name, schema := range s.Properties {
		members[name] = testFor(schema)
	}
	extra, _ := s.AdditionalProperties.(*jsonschema.Schema)
	other, names, closed := testFor(extra), testFor(s.PropertyNames), s.AdditionalProperties == false
	return func(v any) bool {
		o, ok := v.(object)
		if !ok || !within(len(o), nil, s.MaxProperties) {
			return false
		}
		for _, name := range s.Required {
			if _, present := o[name]; !present {
				return false
			}
		}
		for name, value := range o {
			if member, known := members[name]; known && !member(value) || !known && (closed || !other(value)) || s.PropertyNames != nil && !names(name) {
				return false
			}
		}
		return true
	}
}

func arrayTest(s *jsonschema.Schema) test {
	item := testFor(s.Items2020)
	return func(v any) bool {
		list, ok := v.([]any)
		return ok && within(len(list), nil, s.MaxItems) && !slices.ContainsFunc(list, func(v any) bool { return !item(v) })
	}
}

func stringTest(s *jsonschema.Schema) test {
	return func(v any) bool {
		text, ok := v.(string)
		return ok && within(utf8.RuneCountInString(text), s.MinLength, s.MaxLength) &&
			(s.Pattern == nil || s.Pattern.MatchString(text)) && (s.Format == nil || s.Format.Validate(v) == nil)
	}
}

func numberTest(s *jsonschema.Schema, whole bool) test {
	bound := func(r *big.Rat, none float64) float64 {
		if r != nil {
			none, _ = r.Float64()
		}
		return none
	}
	low, high := bound(s.Minimum, math.Inf(-1)), bound(s.Maximum, math.Inf(1))
	return func(v any) bool {
		n, ok := v.(float64)
		return ok && n >= low && n <= high && (!whole || n == math.Trunc(n))
	}
}

func within(n int, least, most *int) bool {
	return (least == nil || n >= *least) && (most == nil || n <= *most)
}
