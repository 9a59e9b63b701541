package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")
	shellCall  = regexp.MustCompile(`(?m)(?:^|\$\(|^\w+=\S+ )usher ([^)\n]*)`)
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^\w -]`)
)

// manual returns the text of each page by its path.
func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		pages[filepath.Clean(path)] = strings.ReplaceAll(string(text), "\r", "")
	}
	return pages
}

func TestTheManualsCommandsAreAccepted(t *testing.T) {
	calls := 0
	for _, text := range manual(t) {
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			for _, call := range shellCall.FindAllStringSubmatch(block[1], -1) {
				accepted(t, call[1])
				calls++
			}
		}
	}
	assert.NotZero(t, calls)
}

func TestTheManualsLinksResolveAndTheReadmeListsEveryPage(t *testing.T) {
	pages := manual(t)
	for path, text := range pages {
		if name := filepath.Base(path); name != "README.md" {
			assert.Contains(t, pages[filepath.Clean("../../README.md")], "(docs/"+name+")")
		}
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := path, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, path)
			anchors := []string{""}
			for _, h := range heading.FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, anchor, "%s links to %s", path, target)
		}
	}
}
