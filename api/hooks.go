package api

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/flat"
	"github.com/usher-onboarding/usher/api/webhook"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
)

const hooksPath = "/v1/hooks/"

type hookRequest struct {
	Raw
	Name  string `path:"name"`
	Token string `query:"token" doc:"The webhook's secret, for a system that can only be given an address."`
}

type hookReply struct {
	Items []commands.Receipt `json:"items" doc:"One for each record in the body."`
}

func (s *server) hookRoutes() {
	op := huma.Operation{
		Method: http.MethodPost, Path: hooksPath + "{name}", OperationID: "receive-webhook", DefaultStatus: http.StatusAccepted,
		Summary: "Take another system's webhook, under its own secret", Security: []map[string][]string{{}},
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{"*/*": {Schema: &binary}}},
	}
	route(s, op, s.receiveHook)
}

func (s *server) receiveHook(ctx context.Context, in *hookRequest) (*reply[hookReply], error) {
	denied := problem(http.StatusUnauthorized, "", "no webhook has this name with this secret or signature: see intake.webhooks in the settings")
	source := s.Webhooks[in.Name]
	if source == nil || !source.Signed() && !source.HasToken(in.Token, in.ctx.Header) {
		return nil, denied
	}
	// A signed body is read before its sender is known, so it gets neither much memory nor a share of the uploads'.
	limit := webhook.MaxBytes
	if in.isMultipart() && !source.Signed() {
		release, err := s.makeRoom(ctx, &in.Raw)
		if err != nil {
			return nil, err
		}
		defer release()
		limit = document.MaxBytes
	}
	body, err := in.readFrom(in.ctx.BodyReader(), "body", limit)
	if err != nil {
		return nil, err
	}
	if source.Signed() && !source.HasSignature(body, in.ctx.Header, time.Now()) {
		return nil, denied
	}
	records, files, err := in.records(source, body)
	if err != nil {
		return nil, err
	}
	out := hookReply{Items: []commands.Receipt{}}
	for _, record := range records {
		receipt := commands.Receipt{Outcome: commands.Ignored}
		if record.Wanted {
			cmd := commands.ReceiveRecord{
				Source: in.Name, ID: record.ID, Application: record.Application, Documents: files, Trusted: source.Trusted(),
				Original: commands.Upload{Name: in.Name + "-webhook.txt", Content: body},
			}
			if record.JSON != nil {
				cmd.Original.Content = record.JSON // the others in a batch are other clients'
			}
			for _, file := range files {
				if !record.Named {
					cmd.ID += message.Checksum(file.Content)
				}
			}
			if receipt, err = s.Commands.ReceiveRecord(ctx, cmd); err != nil {
				return nil, err
			}
		}
		out.Items = append(out.Items, receipt)
	}
	return answer(out, nil)
}

func (in *hookRequest) records(source *webhook.Source, body []byte) ([]webhook.Record, []commands.Upload, error) {
	switch {
	case in.isMultipart():
		f, err := in.readParts(bytes.NewReader(body))
		return []webhook.Record{source.FromForm(f.fields)}, f.files, err
	case flat.IsEncoded(body):
		fields, fault := flat.Decode(body, in.ctx.Header("Content-Type"))
		if fault != nil {
			return nil, nil, fieldProblems(http.StatusUnprocessableEntity, *fault)
		}
		return []webhook.Record{source.FromForm(fields)}, nil, nil
	}
	records, err := source.FromJSON([]byte(flat.Text(body, in.ctx.Header("Content-Type"))))
	if err != nil {
		return nil, nil, problem(http.StatusUnprocessableEntity, "body", err.Error())
	}
	return records, nil, nil
}
