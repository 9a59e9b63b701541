package projections

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/usher-onboarding/usher/internal/sqldb"
)

// where gathers a query's conditions and their arguments.
type where struct {
	conditions []string
	args       []any
}

// and adds a condition, which has %s where each argument goes.
func (w *where) and(condition string, args ...any) {
	places := make([]any, len(args))
	for i, arg := range args {
		places[i] = w.place(arg)
	}
	w.conditions = append(w.conditions, fmt.Sprintf(condition, places...))
}

// given adds a condition unless its value is empty.
func (w *where) given(condition, value string) {
	if value != "" {
		w.and(condition, value)
	}
}

func (w *where) place(arg any) string {
	w.args = append(w.args, arg)
	return "$" + strconv.Itoa(len(w.args))
}

// first returns the end of a query for the first rows that meet the conditions.
func (w *where) first(n int, order string) string {
	return " WHERE " + cmp.Or(strings.Join(w.conditions, " AND "), "1 = 1") + " ORDER BY " + order + " LIMIT " + w.place(n)
}

// read runs a query that has the arguments so far.
func read[T any](ctx context.Context, v *Views, scan func(*sql.Rows, *T) error, query string, w *where) ([]T, error) {
	rows, err := sqldb.Read(ctx, v.db, scan, query, statement(query, w.args...).Args...)
	if err != nil {
		return nil, fmt.Errorf("read the views: %w", err)
	}
	return rows, nil
}

// statement mends its text arguments, so that no client's words and no damaged record can make a database refuse it.
func statement(query string, args ...any) sqldb.Statement {
	for i, arg := range args {
		if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			args[i] = sqldb.Text(value.String())
		}
	}
	return sqldb.Statement{SQL: query, Args: args}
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
