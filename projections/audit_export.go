package projections

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain"
)

// AuditFormat is a form in which the audit log is exported. It is also the file's extension.
type AuditFormat string

// The formats.
const (
	// AuditJSONLines has one AuditEntry a line, exactly as it is listed.
	AuditJSONLines AuditFormat = "jsonl"
	// AuditCSV is for spreadsheets: it has a byte order mark, and an apostrophe before text that one would compute.
	AuditCSV AuditFormat = "csv"
)

// MediaType returns the format's Content-Type.
func (f AuditFormat) MediaType() string {
	if f == AuditCSV {
		return "text/csv; charset=utf-8"
	}
	return "application/jsonl"
}

// ExportAudit writes every entry that meets the filter, including all that the log held at the call. It holds one
// page in memory, and no connection while it writes. After an error the output is incomplete.
func (v *Views) ExportAudit(ctx context.Context, f AuditFilter, format AuditFormat, w io.Writer) error {
	out := bufio.NewWriter(w)
	var write func([]AuditEntry) error
	switch format {
	case AuditCSV:
		write = auditAsCSV(out)
	case AuditJSONLines:
		write = auditAsJSONLines(out)
	default:
		return &domain.Refusal{Code: "bad_format", Field: "format", Message: "it must be jsonl or csv"}
	}
	if err := v.current(ctx); err != nil {
		return err
	}
	for p := (Paging{Limit: MaxLimit}); ; {
		page, err := v.auditPage(ctx, f, p)
		if err == nil {
			err = write(page.Items)
		}
		if err != nil {
			return err
		}
		if p.After = page.Next; p.After == "" {
			return out.Flush()
		}
	}
}

func auditAsJSONLines(out io.Writer) func([]AuditEntry) error {
	lines := json.NewEncoder(out)
	lines.SetEscapeHTML(false)
	return func(entries []AuditEntry) error {
		for _, e := range entries {
			if err := lines.Encode(e); err != nil {
				return err
			}
		}
		return nil
	}
}

func auditAsCSV(out *bufio.Writer) func([]AuditEntry) error {
	// Without the mark, Excel reads the file in the machine's own code page. Errors stay with the writers until a flush.
	_, _ = out.WriteString("\uFEFFts,decision,onboarding_id,task_id,agent_id,actor,reason,position\r\n")
	rows := csv.NewWriter(out)
	rows.UseCRLF = true
	return func(entries []AuditEntry) error {
		for _, e := range entries {
			_ = rows.Write([]string{
				e.Time.Format("2006-01-02T15:04:05.000000Z"), asText(e.Decision), asText(string(e.OnboardingID)), asText(string(e.TaskID)),
				asText(string(e.AgentID)), asText(e.Actor), asText(e.Reason), e.Position,
			})
		}
		rows.Flush()
		return rows.Error()
	}
}

var (
	// formula finds where one could begin: at the cell's start, and wherever a spreadsheet that is set to split on
	// semicolons or tabs would begin another cell or row.
	formula = regexp.MustCompile(`(^|[;\t\r\n])([ "\pZ\p{Cf}]*[=+\-@＝＋－＠])`)
	// converted is a cell that would become a number, a date or a truth value, or lose its first character.
	converted = regexp.MustCompile(`^['\t\r\n]|^(?i:true|false)$|^[ $£€(.]*\d[\d .,:/%)\-]*([eE][+\-]?\d+)?$`)
)

// asText keeps a spreadsheet from taking a cell for anything but text.
func asText(cell string) string {
	if converted.MatchString(cell) {
		cell = "'" + cell
	}
	if first, _ := utf8.DecodeRuneInString(cell); (unicode.IsLetter(first) || unicode.IsDigit(first)) && !strings.ContainsAny(cell, ";\t\r\n") {
		return cell // as nearly all are, which spares them the search
	}
	return formula.ReplaceAllString(cell, "$1'$2")
}
