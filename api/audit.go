package api

import (
	"context"
	"io"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/projections"
)

type listAudit struct {
	request.Paged
	request.AuditQuery
}

type exportAudit struct {
	request.AuditQuery
	Format string `query:"format" enum:"jsonl,csv" default:"jsonl"`
}

func (s *server) auditRoutes() {
	route(s, get("/v1/audit", "list-audit", "List decisions with their reasons"),
		func(ctx context.Context, in *listAudit) (*reply[projections.Page[projections.AuditEntry]], error) {
			f, err := in.Filter()
			if err != nil {
				return nil, err
			}
			return answer(s.Views.Audit(ctx, f, in.Paging()))
		})
	export := get("/v1/audit/export", "export-audit", "Download the audit log as JSON Lines or CSV")
	lines := &huma.MediaType{Schema: &text}
	export.Responses = map[string]*huma.Response{"200": {Description: "The file", Content: map[string]*huma.MediaType{"application/jsonl": lines, "text/csv": lines}}}
	route(s, export, func(_ context.Context, in *exportAudit) (*huma.StreamResponse, error) {
		f, err := in.Filter()
		format := projections.AuditFormat(in.Format)
		return s.streamed("audit."+in.Format, format.MediaType(), func(ctx context.Context, w io.Writer) error {
			return s.Views.ExportAudit(ctx, f, format, w)
		}), err
	})
}
