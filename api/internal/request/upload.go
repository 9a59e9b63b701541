package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/usher-onboarding/usher/api/internal/flat"
	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	// maxUploadBytes bounds one request with all its files.
	maxUploadBytes = document.MaxBytes + 1<<20
	// UploadRoom bounds all the uploads that are in memory at once.
	UploadRoom = 2 * maxUploadBytes
)

// Form is a multipart body.
type Form struct {
	Fields url.Values
	Files  []commands.Upload
}

// IsMultipart reports whether the body is a Form.
func (r *Raw) IsMultipart() bool {
	return strings.HasPrefix(strings.ToLower(r.ctx.Header("Content-Type")), "multipart/")
}

// MakeRoom refuses a body that says it is too large before reading it, and otherwise waits until memory can hold it.
func (r *Raw) MakeRoom(ctx context.Context, room *semaphore.Weighted) (release func(), err error) {
	const unknown = 16 << 20 // what a body of no stated length is taken for
	size, err := strconv.ParseInt(r.ctx.Header("Content-Length"), 10, 64)
	if err != nil {
		size = unknown
	}
	if size > maxUploadBytes {
		return nil, tooLarge(document.MaxBytes)
	}
	if err := room.Acquire(ctx, size); err != nil {
		return nil, err
	}
	return func() { room.Release(size) }, nil
}

// ReadForm reads a multipart body. A part is a file if it has a file name, unless its name is one of texts. The field
// password goes with every file.
func (r *Raw) ReadForm(texts ...string) (Form, error) {
	return r.ReadParts(r.ctx.BodyReader(), texts...)
}

// ReadParts is ReadForm for a body that has been read already, or is wrapped.
func (r *Raw) ReadParts(body io.Reader, texts ...string) (Form, error) {
	f := Form{Fields: url.Values{}}
	_, params, err := mime.ParseMediaType(r.ctx.Header("Content-Type"))
	if err != nil || params["boundary"] == "" {
		return f, problem.New(http.StatusBadRequest, "Content-Type", "a multipart body needs its boundary: let the HTTP client set this header")
	}
	parts := multipart.NewReader(patient{body, r.ctx}, params["boundary"])
	for left, n := maxUploadBytes, 0; ; n++ {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF):
			for i := range f.Files {
				f.Files[i].Password = f.Fields.Get("password")
			}
			_ = r.ctx.SetReadDeadline(time.Time{})
			return f, nil
		case err != nil:
			return f, problem.New(http.StatusBadRequest, "body", "it is not a whole multipart form")
		case n == flat.MaxFields || len(f.Files) > onboarding.MaxAttachments:
			return f, problem.New(http.StatusRequestEntityTooLarge, "body", fmt.Sprintf("a form has at most %d files and %d fields", onboarding.MaxAttachments, flat.MaxFields))
		}
		name, limit := strings.TrimSuffix(part.FormName(), "[]"), onboarding.MaxBytes
		isFile := !slices.Contains(texts, name) && (part.FileName() != "" || name == "file" || name == "documents")
		if isFile {
			limit = document.MaxBytes
		}
		content, err := r.readFrom(part, limit)
		if left -= len(content); err == nil && left < 0 {
			err = tooLarge(document.MaxBytes)
		}
		switch {
		case err != nil:
			return f, err
		case slices.Contains(texts, name) || name == "password":
			f.Fields[name] = append(f.Fields[name], string(content))
		case !isFile:
			f.Fields[name] = append(f.Fields[name], flat.Text(content, part.Header.Get("Content-Type")))
		case len(content) > 0 || part.FileName() != "": // a browser sends an empty part for a file that was not chosen
			f.Files = append(f.Files, commands.Upload{Name: part.FileName(), Content: content})
		}
	}
}

// Uploaded is a request whose body is a file, or a form with files.
type Uploaded struct {
	Raw
	Name     string `query:"name" maxLength:"1000" doc:"The file's name, when the file is the body."`
	Password string `header:"Usher-Password" maxLength:"1000" doc:"Opens a locked PDF. A form may have the field password."`
}

// Files reads the body.
func (u *Uploaded) Files() ([]commands.Upload, error) {
	if !u.IsMultipart() {
		content, err := u.Read(document.MaxBytes)
		return []commands.Upload{{Name: u.Name, Content: content, Password: u.Password}}, err
	}
	f, err := u.ReadForm()
	if err == nil && len(f.Files) == 0 {
		err = problem.New(http.StatusUnprocessableEntity, "file", "the form has no file")
	}
	for i := range f.Files {
		f.Files[i].Password = cmp.Or(f.Files[i].Password, u.Password)
	}
	return f.Files, err
}
