package deploy

import (
	"cmp"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/usher-onboarding/usher/internal/testservice"
)

const (
	templateFile = "cloudformation.yaml"
	account      = "123456789012"
)

// template is the file as it is written.
type template struct {
	Parameters map[string]struct {
		Default *string `yaml:"Default"`
	} `yaml:"Parameters"`
	Conditions map[string]yaml.Node                    `yaml:"Conditions"`
	Mappings   map[string]map[string]map[string]string `yaml:"Mappings"`
	Resources  yaml.Node                               `yaml:"Resources"`
}

func readTemplate(t *testing.T) (source template) {
	require.NoError(t, yaml.Unmarshal([]byte(read(t, templateFile)), &source))
	return source
}

type resource struct {
	Type       string    `yaml:"Type"`
	Properties yaml.Node `yaml:"Properties"`
}

// stack is the template's resources with loops and functions worked out, which moto cannot do.
type stack map[string]resource

// resolve takes the values of parameters and resources, by NAME or NAME.ATTRIBUTE. Any other stands as its name.
func resolve(t *testing.T, values map[string]string) (s stack) {
	r := resolver{t: t, template: readTemplate(t), values: map[string]string{
		"AWS::Partition": "aws", "AWS::Region": testservice.MotoRegion, "AWS::AccountId": account,
	}}
	for name, p := range r.Parameters {
		if p.Default != nil {
			r.values[name] = *p.Default
		}
	}
	maps.Copy(r.values, values)
	require.NoError(t, r.node(&r.Resources).Decode(&s))
	return s
}

func properties[T any](t *testing.T, s stack, id string) (p T) {
	r, ok := s[id]
	require.True(t, ok, "the template has no %s", id)
	require.NoError(t, r.Properties.Decode(&p))
	return p
}

type resolver struct {
	template
	t      *testing.T
	values map[string]string
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func (r resolver) value(name string) string {
	if value, ok := r.values[name]; ok {
		return value
	}
	return name
}

var variable = regexp.MustCompile(`\$\{([^}]+)\}`)

func (r resolver) substitute(text string) string {
	return variable.ReplaceAllStringFunc(text, func(v string) string { return r.value(v[2 : len(v)-1]) })
}

func (r resolver) texts(nodes []*yaml.Node) (texts []string) {
	for _, n := range nodes {
		texts = append(texts, r.node(n).Value)
	}
	return texts
}

// node returns nil for AWS::NoValue.
func (r resolver) node(n *yaml.Node) *yaml.Node {
	switch {
	case n.Tag == "!Ref" && n.Value == "AWS::NoValue":
		return nil
	case n.Tag == "!Ref" || n.Tag == "!GetAtt":
		return scalar(r.value(cmp.Or(n.Value, strings.Join(r.texts(n.Content), "."))))
	case n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[0].Value == "Ref":
		return scalar(r.value(r.node(n.Content[1]).Value))
	case n.Tag == "!Sub":
		return scalar(r.substitute(n.Value))
	case n.Tag == "!Join":
		return scalar(strings.Join(r.texts(n.Content[1].Content), n.Content[0].Value))
	case n.Tag == "!FindInMap":
		keys := r.texts(n.Content)
		return scalar(r.Mappings[keys[0]][keys[1]][keys[2]])
	case n.Tag == "!If":
		if condition := r.Conditions[n.Content[0].Value]; r.holds(&condition) {
			return r.node(n.Content[1])
		}
		return r.node(n.Content[2])
	}
	require.True(r.t, strings.HasPrefix(n.Tag, "!!"), "line %d: these tests do not know %s", n.Line, n.Tag)
	out := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}
	for i := 0; i < len(n.Content); i++ {
		if child := n.Content[i]; n.Kind == yaml.MappingNode {
			i++
			out.Content = append(out.Content, r.entry(child.Value, n.Content[i])...)
		} else if child = r.node(child); child != nil {
			out.Content = append(out.Content, child)
		}
	}
	return out
}

// entry returns the keys and values that one entry of a mapping becomes.
func (r resolver) entry(key string, value *yaml.Node) (pairs []*yaml.Node) {
	if !strings.HasPrefix(key, "Fn::ForEach::") {
		return []*yaml.Node{scalar(r.substitute(key)), r.node(value)}
	}
	r.values = maps.Clone(r.values)
	for _, item := range value.Content[1].Content {
		r.values[value.Content[0].Value] = item.Value
		pairs = append(pairs, r.node(value.Content[2]).Content...)
	}
	return pairs
}

func (r resolver) holds(condition *yaml.Node) bool {
	if condition.Tag == "!Not" {
		return !r.holds(condition.Content[0])
	}
	require.Equal(r.t, "!Equals", condition.Tag)
	sides := r.texts(condition.Content)
	return sides[0] == sides[1]
}
