package console

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	maxFormBytes   = 1 << 20
	maxUploadBytes = document.MaxBytes + maxFormBytes
	maxFormFields  = 2000
	formTimeout    = time.Minute
	uploadTimeout  = 10 * time.Minute
)

// readForm holds uploads in memory only, since a temporary file would be a copy that erasure cannot reach.
func (v *visit) readForm(withFiles bool) (release func(), err error) {
	v.form = url.Values{}
	limit, timeout := int64(maxFormBytes), formTimeout
	tooLarge := &complaint{Status: http.StatusRequestEntityTooLarge, Message: "That is more text than a form can take. Shorten it, and try again."}
	if withFiles {
		limit, timeout = maxUploadBytes, uploadTimeout
		tooLarge.Message = fmt.Sprintf("The files are larger than %d MB together. Send fewer at a time.", document.MaxBytes>>20)
	}
	size := v.r.ContentLength
	if size > limit {
		return nil, tooLarge
	} else if size < 0 {
		size = limit
	}
	if !withFiles {
		size = 0
	} else if err := v.Room.Acquire(v.ctx, size); err != nil {
		return nil, err
	}
	release = func() { v.Room.Release(size) }
	control := http.NewResponseController(v.w)
	_ = control.SetReadDeadline(time.Now().Add(timeout))
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	if strings.HasPrefix(v.r.Header.Get("Content-Type"), "multipart/") {
		err = v.readParts()
	} else if err = v.r.ParseForm(); err == nil {
		v.form = v.r.PostForm
	}
	if err == nil {
		_ = control.SetReadDeadline(time.Time{})
		return release, nil
	}
	release()
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if c, ok := errors.AsType[*complaint](err); ok {
		return nil, c
	}
	return nil, &complaint{Status: http.StatusBadRequest, Message: "The form did not arrive whole. Send it again."}
}

func (v *visit) readParts() error {
	parts, err := v.r.MultipartReader()
	if err != nil {
		return err
	}
	for n := 0; n < maxFormFields; n++ {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			for i := range v.files {
				v.files[i].Password = v.form.Get("password")
			}
			return nil
		} else if err != nil {
			return err
		}
		from := io.ReadCloser(part)
		if part.FileName() == "" {
			from = http.MaxBytesReader(nil, part, maxFormBytes)
		}
		content, err := io.ReadAll(from)
		switch {
		case err != nil:
			return err
		case part.FileName() == "":
			v.form.Add(part.FormName(), string(content))
		case len(v.files) == onboarding.MaxAttachments:
			return wrongField("files", fmt.Sprintf("Choose at most %d files at a time.", onboarding.MaxAttachments))
		default:
			v.files = append(v.files, commands.Upload{Name: part.FileName(), Content: content})
		}
	}
	return errors.New("too many fields")
}

// typed returns a field as the person meant it: a browser sends every line break as two characters.
func (v *visit) typed(name string) string { return tidy(v.form.Get(name)) }

func tidy(text string) string {
	return strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD"))
}

// reason returns the reason, without which nothing is decided.
func (v *visit) reason() (string, error) {
	const maxLength = 4000
	switch reason := v.typed("reason"); {
	case reason == "":
		return "", wrongField("reason", "Give a reason. It is recorded with your name.")
	case utf8.RuneCountInString(reason) > maxLength:
		return "", wrongField("reason", "Keep the reason to 4,000 characters, and put the rest in a note on the client.")
	default:
		return reason, nil
	}
}

// form is one form of a page. If it is the one that was sent, its fields show what was typed and what was wrong.
type form struct {
	Action string
	Sent   bool
	v      *visit
}

// Form takes the parts of the form's address.
func (v *visit) Form(parts ...string) form {
	action := strings.Join(parts, "")
	sentTo, _, _ := strings.Cut(action, "?")
	return form{Action: action, Sent: v.r.Method == http.MethodPost && v.r.URL.EscapedPath() == sentTo, v: v}
}

// Value returns what was typed, or else the initial value.
func (f form) Value(name, initial string) string {
	if f.Sent && f.v.form.Has(name) {
		return f.v.form.Get(name)
	}
	return initial
}

// Chosen reports whether a box or a button of a group was sent with that value.
func (f form) Chosen(name, value string) bool {
	return f.Sent && slices.Contains(f.v.form[name], value)
}

// Fault returns what is wrong with a field.
func (f form) Fault(name string) string {
	if f.Sent && f.v.Complaint != nil {
		return f.v.Complaint.Fields[name]
	}
	return ""
}

// Key is the same each time that one filled form is sent, so that a double click makes nothing twice.
func (f form) Key() string {
	if f.Sent && f.v.Complaint != nil && (f.v.Complaint.Status == http.StatusConflict || len(f.v.Complaint.Fields) > 0) {
		return rand.Text() // it was refused, so what comes next is another request
	}
	return f.Value("key", rand.Text())
}

func (v *visit) key(suffix string) string {
	if key := v.typed("key"); key != "" {
		return "console-" + key + suffix
	}
	return ""
}

// field is a labelled control.
type field struct {
	ID, Name, Label, Value, Hint, Fault string
	// Type is that of an input, or "area".
	Type     string
	Required bool
	// Owner is the id of its form, if it stands outside it.
	Owner   string
	Options []option
}

type option struct{ Value, Label string }

// Field takes a type such as "area" or "email", with an exclamation mark if the field is required.
func (f form) Field(name, label, kind, initial, hint string) field {
	kind, required := strings.CutSuffix(kind, "!")
	sentTo, _, _ := strings.Cut(f.Action, "?")
	id := path.Base(sentTo) + "-" + strings.NewReplacer(".", "-", "[", "-", "]", "").Replace(name)
	if kind != "password" {
		initial = f.Value(name, initial)
	}
	return field{ID: id, Name: name, Label: label, Value: initial, Hint: hint, Fault: f.Fault(name), Type: kind, Required: required}
}

// Select is Field for a choice among options.
func (f form) Select(name, label, initial string, options []option) field {
	choice := f.Field(name, label, "select", initial, "")
	choice.Options = options
	return choice
}

// Reason is the field that every decision has.
func (f form) Reason() field {
	return f.Field("reason", "Reason", "area!", "", "Recorded with your name.")
}
