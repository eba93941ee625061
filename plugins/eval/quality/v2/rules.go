package quality

import "github.com/tenon/tenon/sdk/eval"

type category int

const (
	description category = iota
	instructions
	economy
	references
)

var categories = [...]struct {
	id, name string
	max      int
}{
	description:  {"description", "Description", 32},
	instructions: {"instructions", "Instructions", 32},
	economy:      {"economy", "Size and economy", 20},
	references:   {"references", "References", 16},
}

// A rule is one kind of defect. Each finding costs cost, until the rule has
// taken limit or its category has nothing left.
type rule struct {
	code        string
	severity    eval.Severity
	category    category
	cost, limit int
}

// Changing a rule changes scores, and so calls for a new version.
var (
	descriptionMissing     = rule{"description-missing", eval.Error, description, 32, 32}
	descriptionPlaceholder = rule{"description-placeholder", eval.Error, description, 32, 32}
	descriptionVague       = rule{"description-vague", eval.Warning, description, 20, 20}
	descriptionNoWhen      = rule{"description-no-when", eval.Warning, description, 12, 12}
	descriptionWhenFirst   = rule{"description-when-first", eval.Info, description, 4, 4}
	descriptionVoice       = rule{"description-voice", eval.Info, description, 4, 4}
	descriptionPadded      = rule{"description-padded", eval.Warning, description, 6, 6}
	descriptionTooLong     = rule{"description-too-long", eval.Warning, description, 6, 6}
	nameVague              = rule{"name-vague", eval.Info, description, 4, 4}
	languageUnjudged       = rule{"language-unjudged", eval.Info, description, 0, 0}

	bodyEmpty       = rule{"body-empty", eval.Error, instructions, 32, 32}
	bodyOffTopic    = rule{"body-off-topic", eval.Warning, instructions, 32, 32}
	bodyThin        = rule{"body-thin", eval.Warning, instructions, 14, 14}
	stepsMissing    = rule{"steps-missing", eval.Warning, instructions, 10, 10}
	stepsUnordered  = rule{"steps-unordered", eval.Info, instructions, 4, 4}
	exampleMissing  = rule{"example-missing", eval.Info, instructions, 8, 8}
	exampleInline   = rule{"example-inline", eval.Info, instructions, 4, 4}
	bodyPlaceholder = rule{"body-placeholder", eval.Warning, instructions, 5, 15}
	sectionEmpty    = rule{"section-empty", eval.Info, instructions, 2, 6}
	fenceUnclosed   = rule{"fence-unclosed", eval.Warning, instructions, 4, 8}

	bodyTooLarge     = rule{"body-too-large", eval.Warning, economy, 4, 14} // grows with the excess
	bodyTooManyLines = rule{"body-too-many-lines", eval.Info, economy, 3, 3}
	bodyNotSplit     = rule{"body-not-split", eval.Info, economy, 3, 3}
	codeTooLong      = rule{"code-too-long", eval.Info, economy, 2, 4}
	bodyPadded       = rule{"body-padded", eval.Warning, economy, 8, 16}
	bodyRepeated     = rule{"body-repeated", eval.Warning, economy, 4, 12}

	referenceBroken     = rule{"reference-broken", eval.Warning, references, 5, 15}
	pathMissing         = rule{"path-missing", eval.Info, references, 2, 4}
	fileUnreachable     = rule{"file-unreachable", eval.Warning, references, 3, 9}
	referenceNested     = rule{"reference-nested", eval.Info, references, 2, 4}
	referenceNoContents = rule{"reference-no-contents", eval.Info, references, 2, 4}
	fileExtraneous      = rule{"file-extraneous", eval.Info, references, 1, 2}
	folderUnchecked     = rule{"folder-unchecked", eval.Info, references, 0, 0}
)
