package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

// Evidence makes evidence files.
type Evidence interface {
	// Export audits the export under the given name, and then writes an onboarding's evidence file, a ZIP archive.
	// For an onboarding that does not exist it writes nothing, and returns domain.ErrNotFound.
	Export(ctx context.Context, id domain.WorkflowID, by string, w io.Writer) error
}

// Checkpoints is an Evidence that also gives out the log's checkpoints.
type Checkpoints interface {
	// Checkpoint returns the last signed checkpoint, and the public key.
	Checkpoint(ctx context.Context) (signed []byte, key string, err error)
}

const (
	zipType  = "application/zip"
	noteType = "text/plain; charset=utf-8"
)

type noteReply struct {
	Type string `header:"Content-Type"`
	Body []byte
}

func (s *server) evidenceRoutes() {
	if s.Evidence == nil {
		return
	}
	export := get("/v1/onboardings/{id}/evidence", "export-evidence", "Download an onboarding's evidence file, which is audited")
	export.Responses = map[string]*huma.Response{"200": rawResponse("The evidence file", zipType, binary)}
	route(s, export, func(_ context.Context, in *ByID) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			_, w := humachi.Unwrap(ctx)
			s.sendEvidence(ctx.Context(), w, domain.WorkflowID(in.ID))
		}}, nil
	})
	checkpoints, signs := s.Evidence.(Checkpoints)
	if !signs {
		return
	}
	text := func(path, id, summary string, choose func(signed []byte, key string) []byte) {
		op := get(path, id, summary)
		op.Responses = map[string]*huma.Response{"200": rawResponse("Plain text", "text/plain", huma.Schema{Type: huma.TypeString})}
		route(s, op, func(ctx context.Context, _ *struct{}) (*noteReply, error) {
			signed, key, err := checkpoints.Checkpoint(ctx)
			return &noteReply{noteType, choose(signed, key)}, err
		})
	}
	text("/v1/audit/checkpoint", "get-checkpoint", "Read the log's last signed checkpoint", func(signed []byte, _ string) []byte { return signed })
	text("/v1/audit/key", "get-public-key", "Read the public key of checkpoints and evidence files", func(_ []byte, key string) []byte { return []byte(key + "\n") })
}

func (s *server) sendEvidence(ctx context.Context, w http.ResponseWriter, id domain.WorkflowID) {
	body := &evidenceBody{w: w, id: id}
	if err := s.Evidence.Export(ctx, id, access.Of(ctx).Name, body); err != nil {
		p := s.problemFor(ctx, err)
		if body.begun {
			panic(http.ErrAbortHandler) // so that part of an archive is not taken for the whole
		}
		writeProblem(w, p)
	}
}

// evidenceBody sends its headers with the first byte, so that a failure before then can still be a problem.
type evidenceBody struct {
	w     http.ResponseWriter
	id    domain.WorkflowID
	begun bool
}

func (b *evidenceBody) Write(p []byte) (int, error) {
	if !b.begun {
		b.begun = true
		b.w.Header().Set("Content-Type", zipType)
		b.w.Header().Set("Content-Disposition", download("evidence-"+string(b.id.Root())+".zip", zipType, nil).Disposition)
	}
	return b.w.Write(p)
}
