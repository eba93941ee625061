package quality

import (
	"net/url"
	"path"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/tenon/tenon/plugins/eval/internal/markdown"
)

// maxLookups bounds the paths that are looked up on disk for one skill.
const maxLookups = 500

// checkLinks reports the paths that lead nowhere, and returns all that it met.
func (c *checker) checkLinks(doc *markdown.Document, files *folder) map[string]bool {
	met := map[string]bool{}
	isNew := func(name string) bool {
		if met[name] || len(met) == maxLookups {
			return false
		}
		met[name] = true
		return true
	}
	if markdown.MayLinkToFile(c.body) {
		for _, link := range doc.Links() {
			name, ok := localPath(link.Destination)
			if !ok || !isNew(name) || !files.lacks(name) {
				continue
			}
			if decoded, err := url.PathUnescape(name); err != nil || files.lacks(path.Clean(decoded)) {
				c.addf(referenceBroken, c.inBody(link.Offset), "the link's target %s is not in the skill; add it, or correct the path, with forward slashes from the skill's folder", quote(name))
			}
		}
	}
	if !containsAny(c.body, bundledSpans) {
		return met
	}
	_ = ast.Walk(doc.Root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if content, ok := n.FirstChild().(*ast.Text); ok && entering && n.Kind() == ast.KindCodeSpan {
			start := content.Segment.Start
			span, _, _ := strings.Cut(c.body[start:content.Segment.Stop], " ")
			name, ok := localPath(span)
			if ok && startsWithAny("`"+name, bundledSpans) && path.Ext(name) != "" && isNew(name) && files.lacks(name) {
				c.addf(pathMissing, c.inBody(start), "%s reads as a file of the skill, which has none such; add it, correct the path, or say where it is", quote(name))
			}
		}
		return ast.WalkContinue, nil
	})
	return met
}

// bundledSpans start the code spans that name a file in a conventional folder.
var bundledSpans = []string{"`references/", "`reference/", "`scripts/", "`assets/", "`references\\", "`scripts\\"}

// localPath returns the clean path in a destination, if that is relative and
// not a blank for the agent to fill in.
func localPath(destination string) (name string, ok bool) {
	name = destination
	if i := strings.IndexAny(name, "#?"); i >= 0 {
		name = name[:i]
	}
	first, _, _ := strings.Cut(name, "/")
	elsewhere := first == "" || first == "~" || strings.Contains(first, ":")
	blank := strings.ContainsAny(name, "{}<>[]*$…") || strings.Contains(name, "...") || !strings.ContainsAny(name, "./")
	return path.Clean(name), !elsewhere && !blank
}
