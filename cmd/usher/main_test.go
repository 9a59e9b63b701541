package main

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/internal/app"
	"github.com/usher-onboarding/usher/internal/config"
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

// accepted checks the flags and the arguments of a call, and returns its command.
func accepted(t *testing.T, call string) *cobra.Command {
	t.Helper()
	called, args, err := rootCommand().Find(words(call))
	require.NoError(t, err, call)
	require.NoError(t, called.ParseFlags(args), call)
	assert.NoError(t, called.ValidateArgs(called.Flags().Args()), call)
	if called.PreRunE != nil {
		assert.NoError(t, called.PreRunE(called, called.Flags().Args()), call)
	}
	return called
}

// execute runs a line in this process, and returns all that it printed.
func execute(ctx context.Context, line string) (string, error) {
	var out strings.Builder
	root := rootCommand()
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs(words(line))
	err := root.ExecuteContext(ctx)
	return out.String(), err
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
			if strings.HasPrefix(accepted(t, call[1]).CommandPath(), cmd.CommandPath()) {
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
		"completion tcsh":                      `unknown command "tcsh"`,
		"help token creat":                     "did you mean create?",
		"check usher.yaml":                     "name the settings with --config usher.yaml",
		"health localhost:8080":                "must start with http://",
		"serve --listen 8080":                  "--listen must be a host and a port",
		"login --server localhost:8080":        "--server must start with http://",
		"log copy --to-files folder":           "say where to copy to",
	} {
		_, err := execute(t.Context(), line)
		assert.ErrorContains(t, err, want, line)
		assert.NotErrorAs(t, err, new(failure), line)
	}
}

func TestCtrlCDuringStartUpIsNotReportedAsDamage(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	out, err := execute(ctx, "serve --sandbox --listen 127.0.0.1:0")
	assert.NoError(t, err)
	assert.Contains(t, out, "stopped while starting")
	for _, line := range []string{"demo --exit", "projections rebuild"} {
		_, err = execute(ctx, line)
		assert.ErrorIs(t, err, errInterrupted, line)
	}
}

func TestCheckTellsOfSettingsThatAreNotRead(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("USHER_MASTERKEY", "misspelt")
	out, err := execute(t.Context(), "check")
	require.NoError(t, err)
	assert.Contains(t, out, "This folder has no usher.yaml")
	assert.Contains(t, out, "USHER_MASTERKEY is not the variable of any setting")

	_, err = execute(t.Context(), "init --config new/folder/usher.yaml")
	require.NoError(t, err)
	out, err = execute(t.Context(), "check --config new/folder/usher.yaml")
	require.NoError(t, err)
	assert.NotContains(t, out, "This folder has no")
}

func TestLoginSaysWhenItsLinkLeadsNowhere(t *testing.T) {
	cfg := config.Default()
	cfg.Data, cfg.Listen = t.TempDir(), "127.0.0.1:0"
	made, err := app.NewServer(t.Context(), cfg, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	require.NoError(t, made.Close())
	t.Setenv("USHER_DATA", cfg.Data)

	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	out, err := execute(t.Context(), "login --server "+server.URL)
	require.NoError(t, err)
	assert.NotContains(t, out, "No server answers")
	server.Close()
	out, err = execute(t.Context(), "login --server "+server.URL)
	require.NoError(t, err)
	assert.Contains(t, out, "No server answers at "+server.URL)
}
