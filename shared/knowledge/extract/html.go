package extract

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// The converter writes these as entities, whose names would be indexed as words.
var angles = strings.NewReplacer("&lt;", "<", "&gt;", ">")

func readHTML(data []byte) (string, error) {
	page, err := html.Parse(bytes.NewReader(data))
	if err != nil {
		return "", fmt.Errorf("the HTML cannot be read: %w", err)
	}
	for _, n := range slices.Collect(page.Descendants()) {
		if n.Type == html.ElementNode {
			simplify(n)
		}
	}
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false)),
		strikethrough.NewStrikethroughPlugin(), // A struck price must not read as the price.
		table.NewTablePlugin(
			table.WithHeaderPromotion(true), table.WithSpanCellBehavior(table.SpanBehaviorMirror),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve), table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		),
	))
	// In a table that Markdown cannot hold, neighbouring cells must still not run together.
	for _, cell := range []string{"td", "th"} {
		c.Register.TagType(cell, converter.TagTypeBlock, converter.PriorityStandard)
	}
	text, err := c.ConvertNode(page)
	return strings.ReplaceAll(angles.Replace(string(text)), "<br />", " "), err
}

// followable matches the addresses that still mean something in an answer.
var followable = regexp.MustCompile(`^(?i)(https?|mailto|tel):`)

// simplify drops what is on every page of a site, and so says nothing of this one, and
// the addresses that are noise, such as scripts and inlined pictures.
func simplify(n *html.Node) {
	switch {
	case slices.Contains([]string{"nav", "template", "svg"}, n.Data) || attribute(n.Attr, "role") == "navigation":
		n.Parent.RemoveChild(n)
	case n.Data == "img":
		n.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: " " + attribute(n.Attr, "alt") + " "}, n)
		n.Parent.RemoveChild(n)
	case n.Data == "a" && !followable.MatchString(attribute(n.Attr, "href")):
		n.Data, n.DataAtom = "span", 0
	}
}

func attribute(all []html.Attribute, key string) string {
	for _, a := range all {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
