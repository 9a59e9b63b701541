package app

import (
	"errors"
	"fmt"
	"strings"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/classifier/doctype"
	"github.com/usher-onboarding/usher/agents/classifier/language"
	"github.com/usher-onboarding/usher/agents/communications"
	"github.com/usher-onboarding/usher/agents/extractor/html"
	"github.com/usher-onboarding/usher/agents/extractor/image"
	"github.com/usher-onboarding/usher/agents/extractor/pdf"
	"github.com/usher-onboarding/usher/agents/intake"
	"github.com/usher-onboarding/usher/agents/provisioning"
	"github.com/usher-onboarding/usher/agents/quality"
	"github.com/usher-onboarding/usher/agents/summarizer"
	"github.com/usher-onboarding/usher/agents/verification"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sandbox"
)

// builtInRole returns a built-in role with its connectors. It contacts nothing, and adds to cs what must be closed.
func builtInRole(name string, cfg config.Config, cs *closers) (agents.Role, error) {
	switch name {
	case onboarding.RoleIntake:
		return intake.New(), nil
	case onboarding.RoleVerification:
		return verification.New(cfg.Verification)
	case onboarding.RoleProvisioning:
		return provisioning.New(cfg.Provisioning)
	case onboarding.RoleCommunications:
		return communications.New(cfg.Communications)
	case document.RolePDF:
		role, release := pdf.New(pdf.Config{Tesseract: cfg.Documents.Tesseract, CacheDir: cfg.Documents.Cache})
		*cs = append(*cs, release)
		return role, nil
	case document.RoleHTML:
		return html.New(), nil
	case document.RoleImage:
		return image.New(image.Config{Tesseract: cfg.Documents.Tesseract}), nil
	case document.RoleType:
		return doctype.New(), nil
	case document.RoleLanguage:
		return language.New(), nil
	case document.RoleSummary:
		return summarizer.New(cfg.Model)
	case document.RoleQuality:
		return quality.New(), nil
	}
	return agents.Role{}, fmt.Errorf("the built-in roles are %s", strings.Join(config.Roles, ", "))
}

func builtInRoles(cfg config.Config, cs *closers) (roles []agents.Role, err error) {
	for _, name := range cfg.Agents.Roles {
		role, err := builtInRole(name, cfg, cs)
		if err != nil {
			return nil, err
		}
		roles = append(roles, role)
	}
	return roles, nil
}

// CheckRoles returns what is wrong with the settings of the roles that run inside the server. It contacts nothing.
func CheckRoles(cfg config.Config) error {
	if cfg.Sandbox {
		const nowhere = "http://127.0.0.1:1"
		cfg = inSandbox(cfg, sandbox.Endpoints{
			RegistryURL: nowhere, RegistryKey: "key", SCIMURL: nowhere, SCIMToken: "token", WorkspaceURL: nowhere, WorkspaceToken: "token",
			SMTPHost: "127.0.0.1", SMTPPort: 1,
		})
	}
	var cs closers
	_, err := builtInRoles(cfg, &cs)
	return errors.Join(err, cs.Close())
}
