// Package doctype is the agent that tells what kind of document a text is, and reads the fields of that kind.
package doctype

import (
	"context"
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/bill"
	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/einvoice"
	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/kind"
	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/papers"
	"github.com/usher-onboarding/usher/agents/classifier/doctype/internal/sheet"
	"github.com/usher-onboarding/usher/agents/internal/content"
	"github.com/usher-onboarding/usher/domain/document"
)

// New returns the role that classifies documents by type. It calls no outside service.
func New() agents.Role {
	return agents.Role{Name: document.RoleType, Skills: map[string]agents.Skill{document.CanType: classify}}
}

func classify(ctx context.Context, task agents.Task) (agents.Result, error) {
	_, read, err := content.Load(ctx, task)
	if err != nil {
		return agents.Result{}, err
	}
	return agents.Done(document.State{Classification: classification(read)})
}

func classification(read document.Content) *document.Classification {
	s := sheet.New(read)
	embedded := einvoice.Fields(read.InvoiceXML)
	if len(embedded) > 0 {
		return &document.Classification{Type: document.Invoice, Confidence: 1, Fields: bill.Fields(s, embedded)}
	}
	identity := papers.Identity(read, s, time.Now())
	var c document.Classification
	c.Type, c.Confidence = kind.Of(s, len(identity) > 0)
	switch c.Type {
	case document.Invoice, document.Receipt:
		c.Fields = bill.Fields(s, nil)
	case document.Contract:
		c.Fields = papers.Contract(read, s)
	case document.IncorporationCertificate:
		c.Fields = papers.Certificate(s)
	case document.BankStatement:
		c.Fields = papers.Statement(s)
	case document.IdentityDocument:
		c.Fields = identity
	}
	return &c
}
