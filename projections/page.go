package projections

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/sqldb"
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

// cut makes a page from items in the order of their keys, of which there may be more than fit.
func cut[T any](items []T, p Paging, key func(T) string) Page[T] {
	page := Page[T]{Items: []T{}}
	for _, item := range items {
		if key(item) <= p.After {
			continue
		}
		if len(page.Items) == p.limit() {
			page.Next = key(page.Items[len(page.Items)-1])
			break
		}
		page.Items = append(page.Items, item)
	}
	return page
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

func (l listing[T]) page(ctx context.Context, v *Views, p Paging, filters ...filter) (Page[T], error) {
	v.settle(ctx)
	p.After = sqldb.Text(p.After)
	where, args := []string{l.column + " > $2"}, []any{p.limit() + 1, p.After}
	for _, f := range filters {
		if f.value != "" {
			args = append(args, sqldb.Text(f.value))
			where = append(where, fmt.Sprintf("%s = $%d", f.column, len(args)))
		}
	}
	items, err := sqldb.Read(ctx, v.db, l.scan, l.from+" WHERE "+strings.Join(where, " AND ")+" ORDER BY "+l.column+" LIMIT $1", args...)
	if err != nil {
		return Page[T]{}, fmt.Errorf("read the views: %w", err)
	}
	return cut(items, p, l.key), nil
}

// micros scans Unix microseconds into a time. Zero stands for no time.
type micros time.Time

func (m *micros) Scan(value any) error {
	n, ok := value.(int64)
	if !ok {
		return fmt.Errorf("a time is stored as %T", value)
	}
	if n != 0 {
		*m = micros(time.UnixMicro(n).UTC())
	}
	return nil
}
