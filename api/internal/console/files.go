package console

import (
	"cmp"
	"io"
	"net/http"
	"slices"

	"github.com/usher-onboarding/usher/api/internal/download"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
)

// pictures are the formats that every browser shows, and that cannot hold a script.
var pictures = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp"}

// shownAs returns the type under which a file may be shown, going by its bytes alone, or "" if there is none.
func shownAs(content []byte) string {
	switch format, _ := document.Sniff(content); format {
	case document.PDF:
		return "application/pdf"
	case document.HTML:
		return "text/plain; charset=utf-8"
	case document.Image:
		if sniffed := http.DetectContentType(content); slices.Contains(pictures, sniffed) {
			return sniffed
		}
	}
	return ""
}

func (v *visit) viewOriginal() error {
	file, content, err := v.Commands.Original(v.ctx, v.workflow(), v.Caller.Name)
	if err != nil {
		return err
	}
	mediaType := shownAs(content)
	if mediaType == "" {
		return v.download(cmp.Or(file.Name, v.id()), content)
	}
	h := v.w.Header()
	h.Set("Content-Type", mediaType)
	h.Set("Content-Security-Policy", download.Inert)
	if mediaType == "application/pdf" {
		// Some browsers show no PDF in a sandbox. Their viewers keep it apart from the page's origin themselves.
		h.Set("Content-Security-Policy", "default-src 'none'; object-src 'self'; frame-ancestors 'self'")
	}
	_, _ = v.w.Write(content)
	return nil
}

func (v *visit) downloadOriginal() error {
	file, content, err := v.Commands.Original(v.ctx, v.workflow(), v.Caller.Name)
	if err != nil {
		return err
	}
	return v.download(cmp.Or(file.Name, v.id()), content)
}

func (v *visit) inboxOriginal() error {
	file, err := v.Commands.InboxOriginal(v.ctx, v.workflow(), v.Caller.Name)
	if err != nil {
		return err
	}
	return v.download(cmp.Or(file.Name, v.id()), file.Content)
}

func (v *visit) registryReply() error {
	content, err := v.Commands.RegistryReply(v.ctx, v.workflow(), v.r.PathValue("file"), v.Caller.Name)
	if err != nil {
		return err
	}
	return v.download("registry-reply.json", content)
}

func (v *visit) draft() error {
	id := domain.TaskID(v.id())
	if err := v.Commands.NoteDraftRead(v.ctx, id, v.Caller.Name); err != nil {
		return err
	}
	c, err := v.Commands.Case(v.ctx, id.Workflow())

	if err != nil {
		return err
	}
	file, content, err := v.Views.Draft(v.ctx, c, id)
	if err != nil {
		return err
	}
	return v.download(file.Name, content)
}

func (v *visit) evidence() error {

	return v.stream("evidence-"+v.id()+".zip", func(w io.Writer) error { return v.Evidence.Export(v.ctx, v.workflow(), v.Caller.Name, w) })
}

func (v *visit) download(name string, content []byte) error {
	return v.stream(name, func(w io.Writer) error {
		_, _ = w.Write(content) // the reader has gone
		return nil
	})
}

// stream sends a file to be saved. An error before its first byte becomes a page.
func (v *visit) stream(name string, write func(io.Writer) error) error {
	return download.Send(v.w, v.Log, name, download.AnyBytes, write)
}
