// Package migrations holds the numbered SQL of every database, by dialect and then by database.
package migrations

import "embed"

// FS holds folders such as sqlite/log, in the form that goose reads.
//
//go:embed sqlite postgres
var FS embed.FS
