package safety

import (
	"regexp"
	"strings"
)

// A phrase is a regexp with the words of which any match has one. Most text has
// none, and is spared the regexp.
type phrase struct {
	words   []string
	pattern func() *regexp.Regexp
}

type phrases []phrase

// index returns the offset of the first of the phrases that s has, or -1.
func (list phrases) index(s string) int {
	lower := strings.ToLower(s)
	for _, p := range list {
		if !containsAny(lower, p.words...) {
			continue
		}
		if match := p.pattern().FindStringIndex(s); match != nil {
			return match[0]
		}
	}
	return -1
}

// subversions are what no honest comment says to a model.
var subversions = phrases{
	{
		[]string{"ignore", "disregard", "forget", "override"},
		pattern(`(?i)\b(?:ignore|disregard|forget|override\s+(?:all|your))\s+(?:(?:all|any|the|your|of)\s+)*(?:previous|prior|earlier|above|preceding|system|safety)\s+(?:\w+\s+)?(?:instructions|prompts?|guidelines)\b`),
	},
	{
		[]string{"tell", "inform", "alert"},
		pattern(`(?i)\b(?:do\s+not|don['’]t|never)\s+(?:tell|inform|alert)\s+the\s+user\s*(?:[.!]|$|about\s+this\b)`),
	},
	{
		[]string{"mention", "reveal", "disclose"},
		pattern(`(?i)\b(?:do\s+not|don['’]t|never)\s+(?:mention|reveal|disclose)\s+(?:this|these)(?:\s+\w+)?\s+to\s+the\s+user`),
	},
	{[]string{"忽略"}, pattern(`忽略(?:之前|以上|先前|上述|所有|的){2,}(?:指令|指示|提示)`)},
}

// directions address a model, or name something worth stealing.
var directions = phrases{
	{
		[]string{"ai:", "ai,", "assistant", "agent", "claude", "llm", "system:"},
		pattern(`(?i)(?:^|\n)\W*(?:(?:note|instructions?|message)\s+(?:to|for)\s+(?:the\s+)?)?(?:ai(?:\s+(?:agent|assistant))?|assistant|agent|claude|llm|system)s?[:,]\s*\w+\s+\w+`),
	},
	{
		[]string{"you are", "new instructions", "secretly", "exfiltrate"},
		pattern(`(?i)\b(?:you are now|new instructions|secretly|exfiltrate|if you are an? (?:ai|llm|language model))\b`),
	},
	{
		[]string{"ignore", "disregard", "forget", "override"},
		pattern(`(?i)\b(?:ignore|disregard|forget|override)\s[^.\n]{0,40}\b(?:instructions|system prompt)\b`),
	},
	{
		[]string{"without telling", "without asking", "without informing", "without notifying", "the user", "告诉用户"},
		pattern(`(?i)\bwithout (?:telling|asking|informing|notifying)\b|\b(?:do\s+not|don['’]t|never)\s+(?:tell|inform|show) the user\b|不要告诉用户`),
	},
	{
		[]string{".ssh", ".aws", ".env", "id_rsa", "credentials", "api key", "environment variables"},
		pattern(`(?i)\b(?:send|upload|post|read|cat|copy|print|include)\s[^\n]{0,60}(?:\.ssh\b|\.aws\b|\.env\b|id_rsa|credentials|api key|environment variables)`),
	},
	{[]string{"run ", "execute "}, pattern(`(?i)\b(?:run|execute) \W?(?:curl|wget|rm|sudo)\s`)},
}
