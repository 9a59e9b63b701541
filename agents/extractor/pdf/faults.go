package pdf

import (
	"errors"
	"fmt"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/domain/document"
)

// damagedPage is why one page of an otherwise readable file gave no text.
const damagedPage = "the page is damaged"

const printIt = "Print it to a new PDF, and send that"

var (
	errEmpty     = fault(document.FaultEmpty, "the file is empty. Save or download it again")
	errNotPDF    = fault(document.FaultUnsupported, "the file is not a PDF")
	errTruncated = fault(document.FaultDamaged, "the PDF is truncated: its end is missing. Save or download it again")
	errDamaged   = fault(document.FaultDamaged, "the PDF is damaged, and none of its pages can be read. Save or download it again")
	errLocked    = fault(document.FaultLocked, "the PDF is locked with a password. Send it again with the password, or send an unlocked copy")
	errPassword  = fault(document.FaultLocked, "the PDF is locked, and the password does not open it. Check the password, or send an unlocked copy")
	errSecurity  = fault(document.FaultLocked, "the PDF is locked with a certificate or by rights management. Send an unlocked copy")
	errXFA       = fault(document.FaultUnsupported, "the PDF is a dynamic (XFA) form, whose pages only Adobe Reader shows. "+printIt)

	errTooManyBytes = fault(document.FaultTooLarge, fmt.Sprintf("the PDF is larger than the limit of %d MB. Split it", document.MaxBytes>>20))
	errTooMuchText  = fault(document.FaultTooLarge, fmt.Sprintf(
		"the PDF has more text than the limit of %d characters on a page and %d million in all. Split it", maxPageCharacters, maxCharacters/1_000_000))
	errStalled = fault(document.FaultTooLarge, fmt.Sprintf("a page of the PDF is too complex to read in %.0f seconds. %s", stallLimit.Seconds(), printIt))
)

func fault(code, cause string) error { return agents.Permanent(code, errors.New(cause)) }

func tooManyPages(count int) error {
	return fault(document.FaultTooLarge, fmt.Sprintf("the PDF has %d pages, and the limit is %d. Split it", count, document.MaxPages))
}

// crashed is the fault of a file on which pdfium gave up. Running out of memory ends in the same trap as a bug does.
func crashed(cause error) error {
	return agents.Permanent(document.FaultDamaged, fmt.Errorf(
		"the PDF is damaged, or a page needs more than %d MB of memory. %s (%.80w)", maxMemory>>20, printIt, cause))
}
