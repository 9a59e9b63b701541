package sandbox

import (
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxBodyBytes = 1 << 20

// list is one page of a list.
type list[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// problem is an RFC 9457 error.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func write[T any](w http.ResponseWriter, mediaType string, status int, body T) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = jsonv2.MarshalWrite(w, body, jsontext.AllowInvalidUTF8(true)) // it fails only when the client has gone
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	write(w, "application/json", status, body)
}

func writeProblem(w http.ResponseWriter, status int, detail string) {
	write(w, "application/problem+json", status, problem{Title: http.StatusText(status), Status: status, Detail: detail})
}

// readJSON decodes the body, or answers with a problem that names the field.
func readJSON[T any](w http.ResponseWriter, r *http.Request) (body T, ok bool) {
	err := jsonv2.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxBodyBytes), &body, jsonv2.RejectUnknownMembers(true))
	if err == nil {
		return body, true
	}
	status, detail := http.StatusBadRequest, "the body is not a JSON object"
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		status, detail = http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes", maxBodyBytes)
	} else if bad, ok := errors.AsType[*jsonv2.SemanticError](err); ok && bad.JSONPointer != "" {
		status, detail = http.StatusUnprocessableEntity, bad.JSONPointer.LastToken()+": unknown field, or a value of the wrong type"
	}
	writeProblem(w, status, detail)
	return body, false
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

func needBearer(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !sameSecret(r.Header.Get("Authorization"), "Bearer "+token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeProblem(w, http.StatusUnauthorized, "the bearer token is missing or wrong")
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		next.ServeHTTP(w, r)
	})
}
