package projections

import "fmt"

// dialect is the SQL in which the two databases differ.
type dialect struct {
	// elements makes a row, with the column value, of each string in a JSON array.
	elements string
	// in tests a column against a query's rows.
	in string
	// arrays says that an argument may be an array.
	arrays bool
}

var (
	sqliteDialect = dialect{elements: "json_each", in: "IN (%s)"}
	// IN would be a join, whose plan may read the whole table if it was made while the table was small.
	postgresDialect = dialect{elements: "json_array_elements_text", in: "= ANY (ARRAY(%s))", arrays: true}
)

// among returns a condition that looks each of a query's rows up in the column's index.
func (d dialect) among(column, query string) string { return column + " " + fmt.Sprintf(d.in, query) }
