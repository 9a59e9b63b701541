package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/usher-onboarding/usher/domain/names"
)

const maxPairBytes = 64 << 10

// matchedPair is a line of usher match. One with an error has no score, so that it cannot be read as a mismatch.
type matchedPair struct {
	*names.Match
	Error string `json:"error,omitempty"`
}

func matchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "match",
		Short: "Score pairs of names as sanctions screening would",
		Long: "Score pairs of names as sanctions screening would. Each line of the standard input is a JSON object with kind\n" +
			"(person or company), a and b. It exits with 1 if any line could not be read.",
		Example: `  echo '{"kind": "person", "a": "Jon Sample", "b": "SAMPLE, John"}' | usher match`,
		Args:    noArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = runAlone(func(cmd *cobra.Command, _ []string) error {
		// A read of the terminal cannot be interrupted, so it is left behind when a signal comes.
		done := make(chan error, 1)
		go func() { done <- matchLines(cmd.InOrStdin(), cmd.OutOrStdout(), *asJSON) }()
		select {
		case err := <-done:
			return err
		case <-cmd.Context().Done():
			return cmd.Context().Err()
		}
	})
	return cmd
}

func matchLines(in io.Reader, out io.Writer, asJSON bool) error {
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	lines.Buffer(nil, maxPairBytes)
	number, bad := 0, 0
	for lines.Scan() {
		if number++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		m, err := matchPair(lines.Bytes())
		result := matchedPair{Match: &m}
		if err != nil {
			bad, result = bad+1, matchedPair{Error: fmt.Sprintf("line %d: %v", number, err)}
		}
		switch {
		case asJSON:
			printJSON(out, result)
		case err != nil:
			fmt.Fprintln(out, printable(result.Error))
		default:
			fmt.Fprintf(out, "%.2f  %-8s  %s\n", m.Score, map[bool]string{true: "match", false: "no match"}[m.Match], strings.Join(m.Reasons, " "))
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d KiB: give one pair a line", number+1, maxPairBytes>>10)
	} else if err != nil || bad == 0 {
		return err
	}
	return fmt.Errorf("%d of the lines could not be read", bad)
}

func matchPair(line []byte) (names.Match, error) {
	var pair struct{ Kind, A, B string }
	if !utf8.Valid(line) {
		return names.Match{}, errors.New("is not in UTF-8")
	}
	if err := json.Unmarshal(line, &pair); err != nil {
		return names.Match{}, errors.New(`must be one JSON object, with the texts "kind", "a" and "b"`)
	}
	kind := names.Kind(strings.ToLower(strings.TrimSpace(pair.Kind)))
	if kind != names.Person && kind != names.Company {
		return names.Match{}, errors.New(`"kind" must be person or company`)
	}
	if strings.TrimSpace(pair.A) == "" || strings.TrimSpace(pair.B) == "" {
		return names.Match{}, errors.New(`"a" and "b" must each hold a name`)
	}
	return names.Compare(kind, pair.A, pair.B), nil
}
