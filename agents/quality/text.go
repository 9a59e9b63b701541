package quality

import (
	"strings"

	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/plaintext"
)

const (
	// Recognition below minOCRConfidence has wrong characters in most rows.
	minOCRConfidence = 0.65
	// A recognised page with fewer than minOCRBytes is a picture's caption or a speck, unless it is the only page.
	minOCRBytes = 80
)

func checkText(doc subject) (findings []finding, ran bool) {
	var unread, unsure, garbled []int
	var whyUnread, whyGarbled string
	hasText := false
	for i, page := range doc.Pages {
		hasText = hasText || len(page.MRZ) > 0 || strings.ContainsFunc(page.Text, plaintext.Alphanumeric)
		switch {
		case page.Unread != "":
			if unread = append(unread, i+1); whyUnread == "" {
				whyUnread = strings.TrimSuffix(page.Unread, ".")
			}
		case hasSoundZone(page):
			// Security print always reads badly, and the check digits vouch for what is taken from the page.
		case isUnsure(page, len(doc.Pages)):
			unsure = append(unsure, i+1)
		default:
			if why := garbling(page.Text); why != "" {
				if garbled = append(garbled, i+1); whyGarbled == "" {
					whyGarbled = why
				}
			}
		}
	}
	switch {
	case len(unread) > 0:
		findings = append(findings, found(scoreUnreadable, "page_unread", "", "Nothing could be read from %s: %s.", pageList(unread), whyUnread))
		if !hasText {
			findings[0].score = scoreNothing
		}
	case !hasText:
		return []finding{found(scoreNothing, "no_text", "", "The document has no text. Open it to see whether it is blank, a picture, or a page that needs scripts.")}, true
	}
	if len(unsure) > 0 {
		findings = append(findings, found(scoreUnreadable, "garbled_ocr", "",
			"Recognition was unsure of much of %s. Compare the text with the picture, or ask for a sharper copy.", pageList(unsure)))
	}
	if len(garbled) > 0 {
		findings = append(findings, found(scoreUnreadable, "garbled_text", "",
			"The text of %s looks garbled: %s. Compare it with the original, or ask for another copy.", pageList(garbled), whyGarbled))
	}
	return findings, true
}

func isUnsure(page document.Page, pages int) bool {
	return page.OCR != nil && page.OCR.Confidence < minOCRConfidence && (pages == 1 || len(page.Text) >= minOCRBytes)
}
