package catalogue

import (
	"cmp"
	"encoding"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
)

var update = flag.Bool("update", false, "write the catalogue into docs/events.md")

const (
	module = "github.com/usher-onboarding/usher"
	page   = "../../docs/events.md"
	marker = "<!-- The rest of this page is written by: go test ./internal/catalogue -update -->\n"
)

func TestTheCatalogueIsCurrent(t *testing.T) {
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	manual, written, found := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), marker)
	require.True(t, found, "docs/events.md has lost the line %s", marker)
	c := catalogue{t: t, comments: map[string]map[string]string{}}
	if *update {
		require.NoError(t, os.WriteFile(page, []byte(manual+marker+c.write()), 0o644))
		return
	}
	require.Equal(t, c.write(), written, "the events or their comments have changed: run go test ./internal/catalogue -update")
}

type catalogue struct {
	t *testing.T
	// comments holds, by package, the comments of its types and of their fields, as "Type" and "Type.Field".
	comments map[string]map[string]string
	// objects are the structs that members hold.
	objects []reflect.Type
}

func (c *catalogue) write() string {
	var b strings.Builder
	events := domain.Events()
	slices.SortFunc(events, func(a, b domain.Event) int { return cmp.Compare(a.EventType(), b.EventType()) })
	group := ""
	for _, e := range events {
		if prefix, _, _ := strings.Cut(e.EventType(), "."); prefix != group {
			group = prefix
			fmt.Fprintf(&b, "\n### %s.*\n\n| Type | Meaning | Members of `data` |\n| --- | --- | --- |\n", group)
		}
		name, t := "`"+e.EventType()+"`", reflect.TypeOf(e)
		if field, ok := t.FieldByName("Sealed"); ok && field.Type == reflect.TypeFor[domain.Sealed]() {
			name += " (sealed)"
		}
		c.row(&b, name, t)
	}
	b.WriteString("\n### Objects\n\n| Object | Meaning | Members |\n| --- | --- | --- |\n")
	for i := 0; i < len(c.objects); i++ { // a row can add more
		c.row(&b, c.objects[i].Name(), c.objects[i])
	}
	return b.String()
}

var opening = regexp.MustCompile(`^\w+ (?:is |are )?`)

func (c *catalogue) row(b *strings.Builder, name string, t reflect.Type) {
	meaning := opening.ReplaceAllString(c.comment(t, t.Name()), "")
	require.NotEmpty(c.t, meaning, "%s needs a doc comment", t)
	var members []string
	for _, field := range reflect.VisibleFields(t) {
		key, optional := memberOf(field)
		if key == "" {
			continue
		}
		members = append(members, fmt.Sprintf("`%s%s` %s", key, optional, c.kind(field.Type)))
		if note := c.comment(t, t.Name()+"."+field.Name); note != "" {
			meaning += " " + note
		}
	}
	fmt.Fprintf(b, "| %s | %s | %s |\n", name, strings.ToUpper(meaning[:1])+inJSONNames(meaning[1:], t), strings.Join(members, ", "))
}

// memberOf returns a field's name in JSON, or "" if it has none, and "?" if it can be left out.
func memberOf(field reflect.StructField) (key, optional string) {
	key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if key == "-" || !field.IsExported() || field.Anonymous && key == "" {
		return "", ""
	}
	if strings.Contains(options, "omit") {
		optional = "?"
	}
	return cmp.Or(key, field.Name), optional
}

var capitalised = regexp.MustCompile(`\b[A-Z]\w+`)

func inJSONNames(comment string, t reflect.Type) string {
	return capitalised.ReplaceAllStringFunc(comment, func(word string) string {
		field, _ := t.FieldByName(word)
		if key, _ := memberOf(field); key != "" {
			return "`" + key + "`"
		}
		return word
	})
}

func (c *catalogue) kind(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return c.kind(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return "time"
	case t == reflect.TypeFor[json.RawMessage]():
		return "JSON"
	case kind == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Slice:
		return "list of " + c.kind(t.Elem())
	case kind == reflect.Map:
		return "map of " + c.kind(t.Elem())
	case kind == reflect.Struct:
		if !slices.Contains(c.objects, t) {
			c.objects = append(c.objects, t)
		}
		return "[" + t.Name() + "](#objects)"
	}
	return "number"
}

// comment returns, on one line, the comment of a type or a field in the package of t.
func (c *catalogue) comment(t reflect.Type, name string) string {
	if c.comments[t.PkgPath()] == nil {
		c.comments[t.PkgPath()] = c.read("../.." + strings.TrimPrefix(t.PkgPath(), module))
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(c.comments[t.PkgPath()][name]), " "), "|", `\|`)
}

func (c *catalogue) read(dir string) map[string]string {
	comments := map[string]string{}
	files, err := filepath.Glob(dir + "/*.go")
	require.NoError(c.t, err)
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments|parser.SkipObjectResolution)
		require.NoError(c.t, err)
		var outer *ast.CommentGroup
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.GenDecl:
				outer = n.Doc
			case *ast.TypeSpec:
				comments[n.Name.Name] = cmp.Or(n.Doc.Text(), outer.Text())
				if object, ok := n.Type.(*ast.StructType); ok {
					for _, field := range object.Fields.List {
						if len(field.Names) > 0 {
							comments[n.Name.Name+"."+field.Names[0].Name] = field.Doc.Text()
						}
					}
				}
			}
		}
	}
	return comments
}
