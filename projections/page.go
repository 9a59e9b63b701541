package projections

import (
	"context"
	"database/sql"
)

// MaxLimit is the size of the largest page, and DefaultLimit that of a page whose size is not given.
const (
	MaxLimit     = 1000
	DefaultLimit = 100
)

// Paging asks for one page of a list.
type Paging struct {
	// After is the Next of the page before, or empty for the first.
	After string
	Limit int
}

func (p Paging) limit() int {
	if p.Limit <= 0 {
		return DefaultLimit
	}
	return min(p.Limit, MaxLimit)
}

// Page is one page of a list. Next is empty on the last.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

// cut makes a page from all the items, in the order of their keys.
func cut[T any](items []T, p Paging, key func(T) string) Page[T] {
	for len(items) > 0 && key(items[0]) <= p.After {
		items = items[1:]
	}
	return trim(items, p, key)
}

// trim makes a page from the items that follow the cursor, of which there may be more than fit.
func trim[T any](items []T, p Paging, key func(T) string) Page[T] {
	if n := p.limit(); len(items) > n {
		return Page[T]{Items: items[:n], Next: key(items[n-1])}
	}
	return Page[T]{Items: append([]T{}, items...)}
}

// listing is a query in the order of one column.
type listing[T any] struct {
	// from is the query up to its WHERE, and column is the one that key reads.
	from, column string
	scan         func(*sql.Rows, *T) error
	key          func(T) string
}

// filter keeps the rows whose column has the value. An empty value keeps all.
type filter struct{ column, value string }

// page lists from the lowest key.
func (l listing[T]) page(ctx context.Context, v *Views, p Paging, filters ...filter) (Page[T], error) {
	v.settle(ctx)
	var w where
	w.and(l.column+" > %s", p.After)
	for _, f := range filters {
		w.given(f.column+" = %s", f.value)
	}
	items, err := read(ctx, v, l.scan, l.from+w.first(p.limit()+1, l.column), &w)
	return trim(items, p, l.key), err
}

// newest lists from the highest key.
func (l listing[T]) newest(ctx context.Context, v *Views, w where, p Paging) (Page[T], error) {
	w.given(l.column+" < %s", p.After)
	items, err := read(ctx, v, l.scan, l.from+w.first(p.limit()+1, l.column+" DESC"), &w)
	return trim(items, p, l.key), err
}
