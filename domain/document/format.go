package document

// Format says which extractor reads a file.
type Format string

// The formats.
const (
	PDF   Format = "pdf"
	HTML  Format = "html"
	Image Format = "image"
)
