package document

import "slices"

// The limits on one file.
const (
	MaxBytes = 100 << 20
	MaxPages = 2000
	// MaxPixels bounds one image, or one page of a TIFF.
	MaxPixels = 120_000_000
)

// Fault says why a file cannot be read, and what to do about it.
type Fault struct {
	// Code is one of the Fault constants.
	Code    string
	Message string
}

// Why a file cannot be read.
const (
	FaultEmpty       = "empty_file"
	FaultUnsupported = "unsupported_format"
	FaultDamaged     = "damaged_file"
	FaultLocked      = "locked_file"
	FaultTooLarge    = "file_too_large"
)

// IsFault reports whether a failure's code blames the file, and so needs no operator.
func IsFault(code string) bool {
	return slices.Contains([]string{FaultEmpty, FaultUnsupported, FaultDamaged, FaultLocked, FaultTooLarge}, code)
}
