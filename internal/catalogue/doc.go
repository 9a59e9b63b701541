// Package catalogue holds the test that writes the catalogue of events in docs/events.md, and keeps it current.
package catalogue
