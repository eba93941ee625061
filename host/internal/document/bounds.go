package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mbleigh/raymond/lexer"

	"github.com/tenon/tenon/internal/text"
)

// Limits on a template. The library has none: it would nest until the stack
// ends, and write until the memory does.
const (
	maxTemplateDepth = 100
	maxTurns         = 1_000_000
)

// checkBounds refuses a template that nests too deeply, loops by any means but
// each (which counts its own work), or may write too much in one turn.
func checkBounds(tokens []lexer.Token, data map[string]any) error {
	sizes := map[string]int{}
	whole := measure(data, sizes)
	for _, name := range []string{"this", ".", "..", "root", "lookup"} {
		sizes[name] = whole
	}
	var blocks []int // the depth outside each that is open
	var opening, previous lexer.TokenKind
	depth, size := 0, 0
	for _, token := range tokens {
		fault := ""
		switch token.Kind {
		case lexer.TokenOpenBlock, lexer.TokenOpenInverse:
			blocks, depth, opening = append(blocks, depth), depth+1, token.Kind
		case lexer.TokenOpenInverseChain:
			depth, opening = depth+1, token.Kind
		case lexer.TokenOpenEndBlock:
			if opening = token.Kind; len(blocks) > 0 {
				blocks, depth = blocks[:len(blocks)-1], blocks[len(blocks)-1]
			}
		case lexer.TokenOpenSexpr:
			depth++
		case lexer.TokenCloseSexpr:
			depth--
		case lexer.TokenOpen, lexer.TokenOpenUnescaped, lexer.TokenOpenBlockParams:
			opening = token.Kind
		case lexer.TokenID:
			name := strings.Trim(token.Val, "[]")
			switch opening {
			case lexer.TokenOpenBlockParams:
				sizes[name] = whole
			case lexer.TokenOpen, lexer.TokenOpenUnescaped:
				size += sizes[name]
			}
		}
		opensBlock := previous == lexer.TokenOpenBlock || previous == lexer.TokenOpenInverse || previous == lexer.TokenOpenInverseChain
		switch previous = token.Kind; {
		case opensBlock && (token.Kind != lexer.TokenID || !slices.Contains([]string{"if", "unless", "each", "with"}, token.Val)):
			fault = "a block must be if, unless, each or with"
		case depth > maxTemplateDepth:
			fault = fmt.Sprintf("it nests more than %d deep", maxTemplateDepth)
		case size > maxContent:
			fault = "its values may pass the limit of " + text.Size(maxContent)
		}
		if fault != "" {
			return fmt.Errorf(parseErrorFormat+"\n%s", token.Line, fault)
		}
	}
	return nil
}

// measure returns about how long a value is, and notes the longest under each key.
func measure(value any, sizes map[string]int) (size int) {
	switch value := value.(type) {
	case string:
		return len(value)
	case []any:
		for _, item := range value {
			size += measure(item, sizes)
		}
	case map[string]any:
		for key, member := range value {
			n := measure(member, sizes)
			size, sizes[key] = size+len(key)+n, max(sizes[key], n)
		}
	}
	return size + 8
}
