package provisioning

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/usher-onboarding/usher/domain/onboarding"
)

// workspaceClient speaks the workspace API. Its service is nil when none is configured.
type workspaceClient struct{ *service }

// remoteWorkspace is a workspace as the API sends and takes it.
type remoteWorkspace struct {
	ID     string                    `json:"id,omitempty"`
	Key    string                    `json:"key,omitempty"`
	Name   string                    `json:"name,omitempty"`
	Status onboarding.ResourceStatus `json:"status"`
	URL    string                    `json:"url,omitempty"`
}

func (w remoteWorkspace) whole() bool {
	return w.ID != "" && w.Key != "" && (w.Status == onboarding.Suspended || w.Status == onboarding.Active)
}

type workspaceList struct {
	Items []remoteWorkspace `json:"items"`
}

func (l workspaceList) whole() bool {
	return l.Items != nil && !slices.ContainsFunc(l.Items, func(w remoteWorkspace) bool { return !w.whole() })
}

// find returns the workspace with the key, or nil.
func (c workspaceClient) find(ctx context.Context, key string) (*remoteWorkspace, error) {
	r, err := c.call(ctx, http.MethodGet, "/workspaces?key="+url.QueryEscape(key), nil)
	if err != nil {
		return nil, err
	}
	list, err := decode[workspaceList](r)
	if err != nil {
		return nil, err
	}
	for _, w := range list.Items {
		if w.Key == key { // a service that ignores the query must not hand us another client's workspace
			return &w, nil
		}
	}
	return nil, nil
}

// create makes a suspended workspace, or finds the one that a rival attempt has just made.
func (c workspaceClient) create(ctx context.Context, key, name string) (*remoteWorkspace, error) {
	r, err := send(ctx, c.service, http.MethodPost, "/workspaces", remoteWorkspace{Key: key, Name: name, Status: onboarding.Suspended})
	if err != nil {
		return nil, err
	}
	if r.Status == http.StatusConflict {
		if w, err := c.find(ctx, key); w != nil || err != nil {
			return w, err
		}
	}
	w, err := decode[remoteWorkspace](r)
	return &w, err
}

func (c workspaceClient) setStatus(ctx context.Context, w *remoteWorkspace, status onboarding.ResourceStatus) (*remoteWorkspace, error) {
	if w.Status == status {
		return w, nil
	}
	r, err := send(ctx, c.service, http.MethodPatch, "/workspaces/"+url.PathEscape(w.ID), remoteWorkspace{Status: status})
	if err != nil {
		return nil, err
	}
	changed, err := decode[remoteWorkspace](r)
	if err == nil && changed.Status != status {
		err = c.unsettled("the workspace is not " + string(status) + " after the change")
	}
	return &changed, err
}

// remove deletes a workspace and checks that it is gone.
func (c workspaceClient) remove(ctx context.Context, w *remoteWorkspace) error {
	r, err := c.call(ctx, http.MethodDelete, "/workspaces/"+url.PathEscape(w.ID), nil)
	if err != nil {
		return err
	}
	if err := r.err(); err != nil && r.Status != http.StatusNotFound {
		return err
	}
	left, err := c.find(ctx, w.Key)
	if left != nil {
		return c.unsettled("the workspace is still there after its removal")
	}
	return err
}
