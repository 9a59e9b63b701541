package app

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"sync/atomic"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/config"
	"github.com/usher-onboarding/usher/internal/sandbox"
	"github.com/usher-onboarding/usher/internal/sqldb"
)

// builtIns is the Staff of a server. In a sandbox it runs the sandbox's servers too, and serves their routes.
type builtIns struct {
	cfg        config.Config
	operations *sqldb.DB
	sandbox    atomic.Pointer[sandbox.Sandbox]
	routes     atomic.Pointer[http.Handler]
}

func (b *builtIns) start(term context.Context) (roles []agents.Role, release func() error, err error) {
	var cs closers
	cfg := b.cfg
	if cfg.Sandbox {
		var box *sandbox.Sandbox
		if cfg.Database != "" {
			box, err = sandbox.StartShared(term, b.operations)
		} else {
			box, err = sandbox.Start(filepath.Join(cfg.Data, sandboxDir))
		}
		if err := keep(&cs, box, err); err != nil {
			return nil, nil, err
		}
		cfg = inSandbox(cfg, box.Endpoints())
		b.sandbox.Store(box)
		b.routes.Store(new(box.Handler()))
	}
	if roles, err = builtInRoles(cfg, &cs); err != nil {
		return nil, nil, errors.Join(err, cs.Close())
	}
	return roles, cs.Close, nil
}

// ServeHTTP is reached only through the relay, which waits for a term to begin.
func (b *builtIns) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	(*b.routes.Load()).ServeHTTP(w, r)
}
