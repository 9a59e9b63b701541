package sandbox

import (
	"cmp"
	"errors"
	"net/http"
)

// Workspace is a workspace that the sandbox holds.
type Workspace struct {
	ID     string `json:"id"`
	Key    string `json:"key"`
	Name   string `json:"name"`
	Status string `json:"status"`
	URL    string `json:"url"`
}

func (w Workspace) keys() (unique, shared string) { return w.Key, "" }

// invalidField is a refusal that names its field.
type invalidField string

func (e invalidField) Error() string { return string(e) }

func (w Workspace) check() error {
	switch {
	case w.Key == "":
		return invalidField("key: needed")
	case w.Name == "":
		return invalidField("name: needed")
	case w.Status != "suspended" && w.Status != "active":
		return invalidField("status: give suspended or active")
	}
	return nil
}

// workspaceAPI follows the contract in docs/provisioning.md.
func workspaceAPI(t *table[Workspace]) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /workspaces", func(w http.ResponseWriter, r *http.Request) {
		ws, ok := readJSON[Workspace](w, r)
		if !ok {
			return
		}
		err := ws.check()
		if err == nil {
			ws, err = t.insert(func(id string) Workspace {
				ws.ID, ws.URL = id, "https://sandbox.example/workspaces/"+id
				return ws
			})
		}
		if !refuseWorkspace(w, err) {
			writeJSON(w, http.StatusCreated, ws)
		}
	})
	mux.HandleFunc("GET /workspaces", func(w http.ResponseWriter, r *http.Request) {
		writeJSON(w, http.StatusOK, list[Workspace]{Items: t.byUnique(r.URL.Query().Get("key"))})
	})
	mux.HandleFunc("PATCH /workspaces/{id}", func(w http.ResponseWriter, r *http.Request) {
		patch, ok := readJSON[struct {
			Name   string `json:"name"`
			Status string `json:"status"`
		}](w, r)
		if !ok {
			return
		}
		ws, err := t.update(r.PathValue("id"), func(ws *Workspace) error {
			ws.Name, ws.Status = cmp.Or(patch.Name, ws.Name), cmp.Or(patch.Status, ws.Status)
			return ws.check()
		})
		if !refuseWorkspace(w, err) {
			writeJSON(w, http.StatusOK, ws)
		}
	})
	mux.HandleFunc("DELETE /workspaces/{id}", func(w http.ResponseWriter, r *http.Request) {
		if !refuseWorkspace(w, t.remove(r.PathValue("id"))) {
			w.WriteHeader(http.StatusNoContent)
		}
	})
	return mux
}

// refuseWorkspace answers with the problem for err, if there is one.
func refuseWorkspace(w http.ResponseWriter, err error) bool {
	_, invalid := errors.AsType[invalidField](err)
	switch {
	case err == nil:
		return false
	case invalid:
		writeProblem(w, http.StatusUnprocessableEntity, err.Error())
	case errors.Is(err, errTaken):
		writeProblem(w, http.StatusConflict, "key: a workspace has this key already")
	case errors.Is(err, errNoRow):
		writeProblem(w, http.StatusNotFound, "no workspace has this id")
	default:
		writeProblem(w, http.StatusInternalServerError, err.Error())
	}
	return true
}
