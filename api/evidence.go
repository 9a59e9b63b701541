package api

import (
	"context"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/access"
)

// Evidence makes evidence files, and gives out the checkpoints that they are proved against.
type Evidence interface {
	// Export audits the export under the given name, and then writes an onboarding's evidence file, a ZIP archive.
	// For an onboarding that does not exist it writes nothing, and returns domain.ErrNotFound.
	Export(ctx context.Context, id domain.WorkflowID, by string, w io.Writer) error
	// Checkpoint returns the last signed checkpoint, and the public key.
	Checkpoint(ctx context.Context) (signed []byte, key string, err error)
}

type textReply struct {
	Type string `header:"Content-Type"`
	Body []byte
}

func (s *server) evidenceRoutes() {
	const zipType, textType = "application/zip", "text/plain; charset=utf-8"
	route(s, getRaw("/v1/onboardings/{id}/evidence", "export-evidence", "Download an onboarding's evidence file, which is audited", "The evidence file", zipType, binary),
		func(_ context.Context, in *request.ByID) (*huma.StreamResponse, error) {
			id := domain.WorkflowID(in.ID)
			return s.streamed("evidence-"+string(id.Root())+".zip", zipType, func(ctx context.Context, w io.Writer) error {
				return s.Evidence.Export(ctx, id, access.Of(ctx).Name, w)
			}), nil
		})
	route(s, getRaw("/v1/audit/checkpoint", "get-checkpoint", "Read the log's last signed checkpoint", "Plain text", "text/plain", text),
		func(ctx context.Context, _ *struct{}) (*textReply, error) {
			signed, _, err := s.Evidence.Checkpoint(ctx)
			return &textReply{textType, signed}, err
		})
	route(s, getRaw("/v1/audit/key", "get-public-key", "Read the public key of checkpoints and evidence files", "Plain text", "text/plain", text),
		func(ctx context.Context, _ *struct{}) (*textReply, error) {
			_, key, err := s.Evidence.Checkpoint(ctx)
			return &textReply{textType, []byte(key + "\n")}, err
		})
}
