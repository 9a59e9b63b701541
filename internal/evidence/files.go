package evidence

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
)

// fileKind is what a file is, and the folder of the archive that holds it.
type fileKind string

const (
	original      fileKind = "documents"
	extractedText fileKind = "extracted"
	registryReply fileKind = "registry-replies"
	draft         fileKind = "drafts"
	// mentioned is text that has the form of a file's id. A team's own agent may cite its files in any way.
	mentioned fileKind = "other-files"
)

// file is a sealed file that an event cites.
type file struct {
	id   string
	kind fileKind
	// name is as it was sent, or the request that a reply answers.
	name string
}

var quotedID = regexp.MustCompile(`"[0-9a-f]{64}"`)

// filesOf lists each file once, in the order in which it was first cited.
func filesOf(events []event) (files []file) {
	known := map[string]bool{"": true}
	add := func(id string, kind fileKind, name string) {
		if !known[id] {
			known[id], files = true, append(files, file{id, kind, name})
		}
	}
	reading := map[domain.WorkflowID]bool{}
	for _, e := range events {
		if started, ok := e.body.(domain.WorkflowStarted); ok {
			reading[e.Workflow] = started.Playbook == document.Name
		}
		if f := e.sealed.File; f != nil {
			add(f.ID, draft, f.Name)
		}
		var read document.State
		if reading[e.Workflow] {
			_ = jsonv2.Unmarshal(e.sealed.Delta, &read) // most have no delta
		}
		if read.File != nil {
			add(read.File.ID, original, read.File.Name)
		}
		if read.Extraction != nil {
			add(read.Extraction.ContentID, extractedText, "")
		}
		findings := findingsOf(e)
		for _, a := range []*onboarding.Assessment{findings.Business, findings.Identity} {
			for i := 0; a != nil && i < len(a.Checks); i++ {
				for _, reply := range a.Checks[i].Evidence {
					add(reply.File, registryReply, strings.TrimSpace(a.Checks[i].Source+" "+reply.Request))
				}
			}
		}
	}
	for _, e := range events {
		if _, result := e.body.(domain.TaskCompleted); result {
			for _, quoted := range quotedID.FindAll(e.sealed.Delta, -1) {
				add(strings.Trim(string(quoted), `"`), mentioned, "")
			}
		}
	}
	return files
}

func findingsOf(e event) (findings onboarding.Findings) {
	if len(e.sealed.Delta) > 0 {
		_ = jsonv2.Unmarshal(domain.State(e.sealed.Delta).At("verification"), &findings) // most deltas have none
	}
	return findings
}

var (
	unsafeInName = regexp.MustCompile(`[^A-Za-z0-9]+`)
	extensions   = map[string]string{
		"application/pdf": ".pdf", "image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp", "image/bmp": ".bmp",
	}
)

// path names the nth file in a way that is safe on any system. The extension follows the content, and is never one that
// a double click would run.
func (f file) path(n int, content []byte) string {
	const maxStem = 60
	stem := strings.TrimSuffix(f.name, path.Ext(f.name))
	if f.kind == registryReply {
		stem, _, _ = strings.Cut(f.name, " ")
	}
	stem = unsafeInName.ReplaceAllString(stem, "-")
	stem = cmp.Or(strings.Trim(stem[:min(len(stem), maxStem)], "-"), "file")
	mediaType := http.DetectContentType(content)
	extension := cmp.Or(extensions[mediaType], ".bin")
	switch head := string(content[:min(len(content), 4)]); {
	case head == "II*\x00", head == "MM\x00*":
		extension = ".tif"
	case f.kind != original && strings.HasPrefix(head, "{"):
		extension = ".json"
	case strings.HasPrefix(mediaType, "text/"):
		extension = ".txt"
	}
	return fmt.Sprintf("%s/%03d-%s%s", f.kind, n, stem, extension)
}
