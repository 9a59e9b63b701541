// Package architecture holds only tests, which keep the folders and their imports as docs/architecture.md has them.
package architecture
