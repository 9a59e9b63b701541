// Package papers reads the fields of contracts, incorporation certificates, bank statements and identity documents.
package papers

import "github.com/usher-onboarding/usher/domain/document"

// better returns the field with the most confidence, and the first of equals.
func better(fields ...document.Field) document.Field {
	var best document.Field
	for _, field := range fields {
		if field.Confidence > best.Confidence {
			best = field
		}
	}
	return best
}
