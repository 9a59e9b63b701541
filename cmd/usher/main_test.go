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
		list = append(list, word)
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
			assert.NoError(t, called.ValidateRequiredFlags(), line)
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
