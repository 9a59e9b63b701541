package api

import (
	"context"
	"io"

	"github.com/usher-onboarding/usher/domain"
)

// Evidence makes evidence files.
type Evidence interface {
	// Export audits the export under the given name, and then writes an onboarding's evidence file, a ZIP archive.
	// For an onboarding that does not exist it writes nothing, and returns domain.ErrNotFound.
	Export(ctx context.Context, id domain.WorkflowID, by string, w io.Writer) error
}

func (s *server) evidenceRoutes() {}
