package html

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	markup "golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/usher-onboarding/usher/internal/interruptible"
)

const (
	maxTags      = 500_000
	maxTextBytes = 30 << 20
	// maxDepth is the parser's own limit.
	maxDepth = 512
	// maxAttributes and maxAttributeBytes are what is kept of a tag. What goes is mostly pictures and scripts' data.
	maxAttributes     = 32
	maxAttributeBytes = 1000
)

func parse(ctx context.Context, page []byte) (*markup.Node, error) {
	lean, err := pare(interruptible.Reader(ctx, bytes.NewReader(page)), maxTags, maxTextBytes)
	if err != nil {
		return nil, err
	}
	root, err := markup.Parse(interruptible.Reader(ctx, lean))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, tooLarge("levels of nested elements", maxDepth)
	}
	return root, nil
}

var (
	// styling changes no text, and where it is left open the parser copies it into each later paragraph.
	styling = []atom.Atom{atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U}
	// opaque elements hold no markup, and nothing that a reader sees.
	opaque = []atom.Atom{atom.Script, atom.Style, atom.Noscript, atom.Iframe, atom.Noembed, atom.Noframes}
	void   = []atom.Atom{atom.Br, atom.Hr, atom.Img, atom.Input, atom.Meta, atom.Link, atom.Col, atom.Wbr}
)

// pare copies a page without what no later step needs, so that the tree is small and its size is known beforehand.
func pare(page io.Reader, tagLimit, textLimit int) (*bytes.Buffer, error) {
	var out bytes.Buffer
	tokens := markup.NewTokenizer(page)
	open := map[string]int{}
	tags, text, skipping := 0, 0, false
	for {
		kind := tokens.Next()
		if kind == markup.ErrorToken {
			if err := tokens.Err(); !errors.Is(err, io.EOF) {
				return nil, err
			}
			return &out, nil
		}
		if kind == markup.TextToken && !skipping {
			if text += len(tokens.Raw()); text > textLimit {
				return nil, tooLarge("MB of text", textLimit>>20)
			}
			out.Write(bytes.ReplaceAll(tokens.Raw(), []byte("<"), []byte("&lt;")))
		}
		if skipping = false; kind != markup.StartTagToken && kind != markup.SelfClosingTagToken && kind != markup.EndTagToken {
			continue
		}
		raw, _ := tokens.TagName()
		element := atom.Lookup(raw)
		if kind == markup.SelfClosingTagToken {
			tokens.NextIsNotRawText() // XHTML's <script/> and <title/>
		}
		if slices.Contains(styling, element) || slices.Contains(opaque, element) {
			skipping = kind == markup.StartTagToken && slices.Contains(opaque, element)
			continue
		}
		if tags++; tags > tagLimit {
			return nil, tooLarge("tags", tagLimit)
		}
		name := string(raw)
		if (element == atom.Html || element == atom.Body) && (open[name] > 0 || kind != markup.StartTagToken) {
			continue // the parser would compare each repeat's attributes with all earlier ones
		}
		if kind != markup.EndTagToken {
			writeTag(&out, name, tokens)
			open[name]++
		}
		if kind != markup.StartTagToken && open[name] > 0 && !slices.Contains(void, element) {
			out.WriteString("</" + name + ">")
			open[name]--
		} else if kind == markup.EndTagToken && (element == atom.P || element == atom.Br) {
			out.WriteString("<br>")
		}
	}
}

func writeTag(out *bytes.Buffer, name string, tokens *markup.Tokenizer) {
	out.WriteString("<" + name)
	for range maxAttributes {
		key, value, _ := tokens.TagAttr()
		if key == nil {
			break
		}
		out.WriteString(" " + string(key) + `="` + markup.EscapeString(string(value[:min(len(value), maxAttributeBytes)])) + `"`)
	}
	out.WriteByte('>')
}

func attribute(n *markup.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
