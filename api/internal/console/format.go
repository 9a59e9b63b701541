package console

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/usher-onboarding/usher/domain"
)

var functions = template.FuncMap{
	"asset": assetPath,
	"path":  func(section string, id any) string { return pathOf(section, fmt.Sprint(id)) },
	// These take any kind of code.
	"words":    func(code any) string { return words(fmt.Sprint(code)) },
	"label":    func(code any) string { return label(fmt.Sprint(code)) },
	"badge":    func(code any) badge { return badgeFor(fmt.Sprint(code)) },
	"reason":   causeFor,
	"step":     stepName,
	"stage":    stageName,
	"sentence": sentence,
	"ago":      ago,
	"due":      due,
	"stamp":    func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
	"clock":    func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
	"span":     span,
	"number":   number,
	"plural":   plural,
	"percent":  percent,
	"dollars":  dollars,
	"join":     strings.Join,
	"initial": func(name string) string {
		first, _ := utf8.DecodeRuneInString(name)
		return string(unicode.ToUpper(first))
	},
	"share":    func(part, whole int) string { return svgPercent(float64(part) / float64(max(whole, 1))) },
	"empty":    func(icon, title, text string) emptyState { return emptyState{icon, title, text} },
	"seconds":  seconds,
	"decimal":  decimal,
	"count":    func(n int64) string { return number(int(n)) },
	"lower":    strings.ToLower,
	"codes":    reasonWords,
	"upper":    strings.ToUpper,
	"subject":  func(field string) string { return strings.TrimSuffix(fieldIndex.ReplaceAllString(field, ""), "s") },
	"failure":  failureWords,
	"start":    opening,
	"language": languageName,
	"root":     domain.WorkflowID.Root,
}

// emptyState is what a list says when it has no rows.
type emptyState struct{ Icon, Title, Text string }

// words spells out a code that has no words of its own, such as one from a team's playbook.
func words(code string) string { return capital(strings.NewReplacer("_", " ", "-", " ").Replace(code)) }

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// opening returns the first words of a long text.
func opening(text string) string {
	const letters = 140
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 4*letters)]), " "))
	return string(runes[:min(len(runes), letters)]) + "…"
}

// sentence turns an error's text into one.
func sentence(text string) string {
	if text = strings.TrimSpace(text); text == "" {
		return ""
	}
	if !strings.ContainsAny(text[len(text)-1:], ".!?") {
		text += "."
	}
	return capital(text)
}

func number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

// percent never rounds to none or all.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	}
	return strconv.FormatFloat(math.Round(share*1000)/10, 'f', -1, 64) + "%"
}

func dollars(usd float64) string {
	if usd > 0 && usd < 0.1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return fmt.Sprintf("$%.2f", usd)
}

// span gives a length of time in its one or two largest units.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(large, small time.Duration, largeUnit, smallUnit string) string {
		d := d.Round(small)
		if d%large == 0 {
			return fmt.Sprintf("%d %s", d/large, largeUnit)
		}
		return fmt.Sprintf("%d %s %d %s", d/large, largeUnit, d%large/small, smallUnit)
	}
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return strconv.FormatFloat(d.Round(100*time.Millisecond).Seconds(), 'f', -1, 64) + " s"
	case d.Round(time.Minute) < time.Hour:
		return fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
	case d < 2*day:
		return two(time.Hour, time.Minute, "h", "min")
	}
	return two(day, time.Hour, "d", "h")
}

func ago(t time.Time) string {
	switch d := time.Since(t); {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h ago", d/time.Hour)
	case d < 30*24*time.Hour:
		return fmt.Sprintf("%d days ago", d/(24*time.Hour))
	}
	return t.UTC().Format("2 Jan 2006")
}

func due(t time.Time) string {
	switch left := time.Until(t); {
	case left <= -time.Minute:
		return span(-left) + " late"
	case left < 0:
		return "just missed"
	case left < time.Minute:
		return "under a minute left"
	default:
		return span(left) + " left"
	}
}

// svgPercent writes a share as a length.
func svgPercent(share float64) string { return fmt.Sprintf("%.2f%%", 100*min(max(share, 0), 1)) }
