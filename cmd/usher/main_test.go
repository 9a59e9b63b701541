package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var lastCall = regexp.MustCompile(`^(?:.*[ (])?usher (.*)$`)

// words splits a line of an example at spaces outside quotes, up to a pipe, a redirection or a comment.
func words(line string) (list []string) {
	var quote rune
	for _, word := range strings.FieldsFunc(line, func(r rune) bool {
		if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		} else if r == quote {
			quote = 0
		}
		return quote == 0 && (r == ' ' || r == ')')
	}) {
		if strings.ContainsAny(word[:1], "|<>#&") {
			break
		}
		list = append(list, strings.Trim(word, `"'`))
	}
	return list
}

func TestEveryCommandHasAnExampleThatItAccepts(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		assert.NotEmpty(t, cmd.Short, cmd.CommandPath())
		shown := 0
		for line := range strings.Lines(cmd.Example) {
			call := lastCall.FindStringSubmatch(strings.TrimSpace(line))
			if call == nil {
				continue
			}
			called, args, err := rootCommand().Find(words(call[1]))
			require.NoError(t, err, line)
			require.NoError(t, called.ParseFlags(args), line)
			assert.NoError(t, called.ValidateArgs(called.Flags().Args()), line)
			if called.PreRunE != nil {
				assert.NoError(t, called.PreRunE(called, called.Flags().Args()), line)
			}

			if strings.HasPrefix(called.CommandPath(), cmd.CommandPath()) {
				shown++
			}
		}
		assert.NotZero(t, shown, "%s has no example", cmd.CommandPath())
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(rootCommand())
}

func TestWrongUsageSaysWhatToGive(t *testing.T) {
	for line, want := range map[string]string{
		"serv":                                 `unknown command "serv": did you mean serve?`,
		"token creat":                          "did you mean create?",
		"serve sandbox":                        `serve takes only flags, and "sandbox" is not one`,
		"import":                               "give the files to import",
		"token revoke":                         "give the token's name",
		"token create Ada Okafor --role admin": "give only the token's name, in quotes if it has spaces",
		"token create ada":                     "give --role",
		"token create ada --role root":         "a token's role is admin, reviewer",
		"log copy --to-files folder":           "say where to copy to",
	} {
		root := rootCommand()
		root.SetArgs(words(line))
		err := root.ExecuteContext(t.Context())
		assert.ErrorContains(t, err, want, line)
		assert.NotErrorAs(t, err, new(failure), line)
	}
}
