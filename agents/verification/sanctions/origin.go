package sanctions

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/usher-onboarding/usher/internal/guard"
)

const (
	maxFileBytes = 512 << 20
	maxRedirects = 5
)

var errTooLarge = fmt.Errorf("is larger than the limit of %d MiB", maxFileBytes>>20)

// origin is where a list comes from.
type origin interface {
	fetch(ctx context.Context) (files, error)
	// stamp changes when the files do, if that can be told at no cost.
	stamp() string
}

func isURL(where string) bool { return strings.Contains(where, "://") }

// originOf takes a format's one file, or else the folder of its files or the first file in it.
func originOf(f format, where string) (origin, error) {
	several := len(f.files) > 1
	if !isURL(where) {
		if several && strings.EqualFold(filepath.Base(where), f.files[0]) {
			where = filepath.Dir(where)
		}
		return disk{f, where}, nil
	}
	u, ok := guard.WebURL(where)
	if !ok {
		return nil, errors.New("must be a path, or an http or https address")
	}
	if several && strings.EqualFold(path.Base(u.Path), f.files[0]) {
		u = u.JoinPath("..")
	}
	return web{f, u}, nil
}

// gather gets each of a format's files. Only those that are not required may be missing.
func gather(f format, get func(name string) ([]byte, error)) (files, error) {
	content := files{}
	for i, name := range f.files {
		data, err := get(name)
		if err == nil {
			content[name] = data
		} else if i < f.required || !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return content, nil
}

func readAll(r io.Reader, size int64) ([]byte, error) {
	if size > maxFileBytes {
		return nil, errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	return data, err
}

type disk struct {
	format format
	path   string
}

// find allows for the upper-case names under which OFAC's site also saves its files.
func (d disk) find(name string) (string, fs.FileInfo, error) {
	if len(d.format.files) == 1 {
		info, err := os.Stat(d.path)
		return d.path, info, err
	}
	var first error
	for _, spelt := range []string{name, strings.ToUpper(name), strings.ToUpper(strings.TrimSuffix(name, ".csv")) + ".csv"} {
		file := filepath.Join(d.path, spelt)
		info, err := os.Stat(file)
		if err == nil {
			return file, info, nil
		} else if first == nil {
			first = err
		}
	}
	return "", nil, first
}

func (d disk) fetch(context.Context) (files, error) {
	return gather(d.format, func(name string) ([]byte, error) {
		file, info, err := d.find(name)
		if err != nil {
			return nil, err
		}
		r, err := os.Open(file)
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return readAll(r, info.Size())
	})
}

func (d disk) stamp() (stamp string) {
	for _, name := range d.format.files {
		if _, info, err := d.find(name); err == nil {
			stamp += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

type web struct {
	format format
	url    *url.URL
}

// client follows redirects, as both publishers need, but never from https to http.
var client = &http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || next.URL.Scheme != "https" && slices.ContainsFunc(via, func(r *http.Request) bool { return r.URL.Scheme == "https" }) {
		return errors.New("was redirected too often, or from https to http")
	}
	next.Header.Del("Referer") // the first address may hold a token
	return nil
}}

func (web) stamp() string { return "" }

func (w web) fetch(ctx context.Context) (files, error) {
	return gather(w.format, func(name string) ([]byte, error) {
		u := w.url
		if len(w.format.files) > 1 {
			u = u.JoinPath(name)
		}
		return download(ctx, u)
	})
}

func download(ctx context.Context, u *url.URL) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, guard.WithoutURL(err)
	}
	req.Header.Set("User-Agent", "Usher")
	res, err := client.Do(req)
	if err != nil {
		return nil, guard.WithoutURL(err)
	}
	defer res.Body.Close()
	switch res.StatusCode {
	case http.StatusOK:
		return readAll(res.Body, res.ContentLength)
	case http.StatusNotFound:
		return nil, fmt.Errorf("the server answered 404: %w", fs.ErrNotExist)
	case http.StatusForbidden:
		return nil, errors.New("the server answered 403: if it refuses programs, download the list by hand and give its path")
	}
	return nil, fmt.Errorf("the server answered %d", res.StatusCode)
}
