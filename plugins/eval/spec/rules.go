package spec

import "github.com/tenon/tenon/sdk/eval"

// A category is a share of the score.
type category struct {
	id, name string
	max      int
}

var (
	frontmatter = category{"frontmatter", "Frontmatter", 70}
	body        = category{"body", "Body", 30}
)

// A rule is a kind of finding. Users suppress findings by code, so a code
// never changes.
type rule struct {
	code     string
	severity eval.Severity
	category category
	cost     int // points that each finding takes from the category
}

const (
	errorCost   = 35
	warningCost = 5
)

// How a file was saved costs nothing, so that a checkout scores the same on
// every platform.
var (
	fileNameCase = rule{code: "file-name-case", severity: eval.Warning}
	fileBOM      = rule{code: "file-bom", severity: eval.Warning}
	fileUTF16    = rule{code: "file-utf16", severity: eval.Warning}
	fileCRLF     = rule{code: "file-crlf", severity: eval.Warning}
)

// Errors are for what the reference validator refuses too.
var (
	nameMissing          = rule{"name-missing", eval.Error, frontmatter, errorCost}
	nameTooLong          = rule{"name-too-long", eval.Error, frontmatter, errorCost}
	nameInvalid          = rule{"name-invalid", eval.Error, frontmatter, errorCost}
	nameMismatch         = rule{"name-folder-mismatch", eval.Error, frontmatter, errorCost}
	descriptionMissing   = rule{"description-missing", eval.Error, frontmatter, errorCost}
	descriptionTooLong   = rule{"description-too-long", eval.Error, frontmatter, errorCost}
	compatibilityTooLong = rule{"compatibility-too-long", eval.Error, frontmatter, errorCost}
	fieldNotText         = rule{"field-not-text", eval.Error, frontmatter, errorCost}
	keyNotAllowed        = rule{"key-not-allowed", eval.Error, frontmatter, errorCost}
)

var (
	keyUnknown     = rule{"key-unknown", eval.Warning, frontmatter, warningCost}
	fieldType      = rule{"field-type", eval.Warning, frontmatter, warningCost}
	fieldValue     = rule{"field-value", eval.Warning, frontmatter, warningCost}
	descriptionCut = rule{"description-cut", eval.Warning, frontmatter, warningCost}

	bodyTooLong   = rule{"body-too-long", eval.Warning, body, warningCost}
	bodyUnchecked = rule{"body-unchecked", eval.Warning, body, warningCost}
	fenceUnclosed = rule{"fence-unclosed", eval.Warning, body, warningCost}
	linkBroken    = rule{"link-broken", eval.Warning, body, warningCost}
	linkWrongCase = rule{"link-wrong-case", eval.Warning, body, warningCost}
)
