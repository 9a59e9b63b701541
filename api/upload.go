package api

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

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/flat"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

const (
	// maxUploadBytes bounds one request with all its files, and uploadRoom all that are being read at once.
	maxUploadBytes = document.MaxBytes + 1<<20
	uploadRoom     = 2 * maxUploadBytes
)

// form is a multipart body.
type form struct {
	fields url.Values
	files  []commands.Upload
}

func (f form) field(name string) string { return f.fields.Get(name) }

func (r *Raw) isMultipart() bool {
	return strings.HasPrefix(strings.ToLower(r.ctx.Header("Content-Type")), "multipart/")
}

// makeRoom refuses a body that says it is too large before reading it, and otherwise waits until memory can hold it.
func (s *server) makeRoom(ctx context.Context, r *Raw) (release func(), err error) {
	const unknown = 16 << 20 // what a body of no stated length is taken for
	size, err := strconv.ParseInt(r.ctx.Header("Content-Length"), 10, 64)
	if err != nil {
		size = unknown
	}
	if size > maxUploadBytes {
		return nil, tooLarge("body", document.MaxBytes)
	}
	if err := s.room.Acquire(ctx, size); err != nil {
		return nil, err
	}
	return func() { s.room.Release(size) }, nil
}

// readForm reads a multipart body. A part is a file if it has a file name, unless its name is one of texts. The field
// password goes with every file.
func (r *Raw) readForm(texts ...string) (form, error) {
	return r.readParts(r.ctx.BodyReader(), texts...)
}

func (r *Raw) readParts(body io.Reader, texts ...string) (form, error) {
	f := form{fields: url.Values{}}
	_, params, err := mime.ParseMediaType(r.ctx.Header("Content-Type"))
	if err != nil || params["boundary"] == "" {
		return f, problem(http.StatusBadRequest, "Content-Type", "a multipart body needs its boundary: let the HTTP client set this header")
	}
	parts := multipart.NewReader(patient{body, r.ctx}, params["boundary"])
	for left, n := maxUploadBytes, 0; ; n++ {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF):
			for i := range f.files {
				f.files[i].Password = f.field("password")
			}
			_ = r.ctx.SetReadDeadline(time.Time{})
			return f, nil
		case err != nil:
			return f, problem(http.StatusBadRequest, "body", "it is not a whole multipart form")
		case n == flat.MaxFields || len(f.files) > onboarding.MaxAttachments:
			return f, problem(http.StatusRequestEntityTooLarge, "body", fmt.Sprintf("a form has at most %d files and %d fields", onboarding.MaxAttachments, flat.MaxFields))
		}
		name, limit := strings.TrimSuffix(part.FormName(), "[]"), onboarding.MaxBytes
		isFile := !slices.Contains(texts, name) && (part.FileName() != "" || name == "file" || name == "documents")
		if isFile {
			limit = document.MaxBytes
		}
		content, err := r.readFrom(part, "body", limit)
		if left -= len(content); err == nil && left < 0 {
			err = tooLarge("body", document.MaxBytes)
		}
		switch {
		case err != nil:
			return f, err
		case slices.Contains(texts, name) || name == "password":
			f.fields[name] = append(f.fields[name], string(content))
		case !isFile:
			f.fields[name] = append(f.fields[name], flat.Text(content, part.Header.Get("Content-Type")))
		case len(content) > 0 || part.FileName() != "": // a browser sends an empty part for a file that was not chosen
			f.files = append(f.files, commands.Upload{Name: part.FileName(), Content: content})
		}
	}
}

// Uploaded is a request whose body is a file, or a form with files.
type Uploaded struct {
	Raw
	Name     string `query:"name" maxLength:"1000" doc:"The file's name, when the file is the body."`
	Password string `header:"Usher-Password" maxLength:"1000" doc:"Opens a locked PDF. A form may have the field password."`
}

func (u *Uploaded) files() ([]commands.Upload, error) {
	if !u.isMultipart() {
		content, err := u.read(document.MaxBytes)
		return []commands.Upload{{Name: u.Name, Content: content, Password: u.Password}}, err
	}
	f, err := u.readForm()
	if err == nil && len(f.files) == 0 {
		err = problem(http.StatusUnprocessableEntity, "file", "the form has no file")
	}
	for i := range f.files {
		f.files[i].Password = cmp.Or(f.files[i].Password, u.Password)
	}
	return f.files, err
}

// upload describes a command whose body is a file.
func upload(path, id, summary string) huma.Operation {
	return huma.Operation{
		Method: http.MethodPost, Path: path, OperationID: id, Summary: summary, DefaultStatus: http.StatusAccepted,
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{
			anyBytes:              {Schema: &binary},
			"multipart/form-data": {Schema: &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{"file": &binary, "password": {Type: huma.TypeString}}}},
		}},
	}
}
