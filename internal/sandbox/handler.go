package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
)

const maxPageItems = 1000

// Handler serves the lists, the endpoints and the faults, at their full paths under /sandbox. It checks no credential.
func (s *Sandbox) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /sandbox/mail", listRows(s.mail))
	mux.Handle("GET /sandbox/users", listRows(s.users))
	mux.Handle("GET /sandbox/workspaces", listRows(s.workspaces))
	mux.HandleFunc("GET /sandbox/endpoints", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, s.endpoints)
	})
	mux.HandleFunc("GET /sandbox/faults", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, list[FaultState]{Items: s.Faults()})
	})
	mux.HandleFunc("PUT /sandbox/faults/{service}", func(w http.ResponseWriter, r *http.Request) {
		if fault, ok := readJSON[Fault](w, r); ok {
			answerFault(w, s.SetFault(r.PathValue("service"), fault))
		}
	})
	mux.HandleFunc("DELETE /sandbox/faults/{service}", func(w http.ResponseWriter, r *http.Request) {
		answerFault(w, s.clearFault(r.PathValue("service")))
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, http.StatusNotFound, "the sandbox serves GET /sandbox/mail, /sandbox/users, /sandbox/workspaces, "+
			"/sandbox/endpoints and /sandbox/faults, and PUT and DELETE /sandbox/faults/{service}")
	})
	return mux
}

func answerFault(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, errNoService):
		writeProblem(w, http.StatusNotFound, err.Error())
	case err != nil:
		writeProblem(w, http.StatusUnprocessableEntity, err.Error())
	default:
		w.WriteHeader(http.StatusNoContent)
	}
}

func listRows[T row](t *table[T]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(maxPageItems)))
		if err != nil || limit < 1 || limit > maxPageItems {
			writeProblem(w, http.StatusUnprocessableEntity, fmt.Sprintf("limit: give a number from 1 to %d", maxPageItems))
			return
		}
		after, err := strconv.Atoi(cmp.Or(query.Get("after"), "0"))
		if err != nil || after < 0 {
			writeProblem(w, http.StatusUnprocessableEntity, "after: give the value of next from an earlier page")
			return
		}
		items, next := t.page(after, limit)
		writeJSON(w, http.StatusOK, list[T]{Items: items, Next: next})
	}
}
