package api

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/usher-onboarding/usher/api/internal/flat"
	"github.com/usher-onboarding/usher/api/internal/problem"
	"github.com/usher-onboarding/usher/api/internal/request"
	"github.com/usher-onboarding/usher/api/webhook"
	"github.com/usher-onboarding/usher/commands"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/message"
)

const hooksPath = "/v1/hooks/"

type hookRequest struct {
	request.Raw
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
	denied := problem.New(http.StatusUnauthorized, "", "no webhook has this name with this secret or signature: see intake.webhooks in the settings")
	source := s.Webhooks[in.Name]
	if source == nil || !source.Signed() && !source.HasToken(in.Token, in.Header) {
		return nil, denied
	}
	// A signed body is read before its sender is known, so it gets neither much memory nor a share of the uploads'.
	limit := webhook.MaxBytes
	if in.IsMultipart() && !source.Signed() {
		release, err := in.MakeRoom(ctx, s.room)
		if err != nil {
			return nil, err
		}
		defer release()
		limit = document.MaxBytes
	}
	body, err := in.ReadAny(limit)
	if err != nil {
		return nil, err
	}
	if source.Signed() && !source.HasSignature(body, in.Header, time.Now()) {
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
	case in.IsMultipart():
		f, err := in.ReadParts(bytes.NewReader(body))
		return []webhook.Record{source.FromForm(f.Fields)}, f.Files, err
	case flat.IsEncoded(body):
		fields, fault := flat.Decode(body, in.Header("Content-Type"))
		if fault != nil {
			return nil, nil, problem.OfFields(http.StatusUnprocessableEntity, *fault)
		}
		return []webhook.Record{source.FromForm(fields)}, nil, nil
	}
	records, err := source.FromJSON([]byte(flat.Text(body, in.Header("Content-Type"))))
	if err != nil {
		return nil, nil, problem.New(http.StatusUnprocessableEntity, "body", err.Error())
	}
	return records, nil, nil
}
