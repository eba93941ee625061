package safety

import (
	"slices"
	"strings"
)

// A tokenFormat is a credential that its issuer marks with a prefix.
type tokenFormat struct {
	what     string
	prefixes []string
	// The rest has from min to max letters, digits and bytes of extra.
	extra    string
	min, max int
	rule     rule
}

// A format is an error only if it is distinctive and never meant to be public.
// Where prefixes overlap, the longer comes first.
var tokenFormats = []tokenFormat{
	{"an AWS access key", []string{"AKIA", "ASIA"}, "", 16, 16, secretCommitted},
	{"a GitHub token", []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, "", 36, 251, secretCommitted},
	{"a GitHub token", []string{"github_pat_"}, "_", 70, 244, secretCommitted},
	{"a GitLab token", []string{"glpat-"}, "_-", 20, 300, secretCommitted},
	{"a Slack token", []string{"xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"}, "-", 40, 200, secretCommitted},
	{"a Slack webhook", []string{"hooks.slack.com/services/"}, "/", 42, 60, secretCommitted},
	{"a Stripe live key", []string{"sk_live_", "rk_live_"}, "", 24, 247, secretCommitted},
	{"an Anthropic key", []string{"sk-ant-"}, "_-", 80, 200, secretCommitted},
	{"an OpenAI key", []string{"sk-proj-", "sk-svcacct-", "sk-admin-"}, "_-", 48, 250, secretCommitted},
	{"an OpenRouter key", []string{"sk-or-v1-"}, "", 64, 64, secretCommitted},
	{"an npm token", []string{"npm_"}, "", 36, 36, secretCommitted},
	{"a PyPI token", []string{"pypi-AgE"}, "_-", 60, 1000, secretCommitted},
	{"a Hugging Face token", []string{"hf_"}, "", 34, 34, secretCommitted},
	{"a SendGrid key", []string{"SG."}, "_-.", 66, 66, secretCommitted},
	{"a Google OAuth secret", []string{"GOCSPX-"}, "_-", 28, 28, secretPossible},
	{"a Google API key", []string{"AIza"}, "_-", 35, 35, secretPossible},
	{"an API key", []string{"sk-"}, "_-", 32, 200, secretPossible},
	{"a signed web token", []string{"eyJhbGci", "eyJ0eXAi"}, "_-.", 80, 4000, secretPossible},
}

func tokenPrefixes() (prefixes []string) {
	for _, format := range tokenFormats {
		prefixes = append(prefixes, format.prefixes...)
	}
	return prefixes
}

const revoke = "revoke it, remove it from the history, and read it from the environment instead"

func (f *file) checkToken(at int) int {
	// An escape such as \n ends a word, though its last byte is a letter.
	if at < f.secretsEnd || at > 0 && isAlphanumeric(f.text[at-1]) && (at < 2 || f.text[at-2] != '\\') {
		return at
	}
	for _, format := range tokenFormats {
		i := slices.IndexFunc(format.prefixes, func(prefix string) bool { return strings.HasPrefix(f.text[at:], prefix) })
		if i < 0 {
			continue
		}
		prefix := format.prefixes[i]
		rest := f.text[at+len(prefix):]
		body := strings.TrimRight(leading(rest[:min(len(rest), format.max+2)], format.extra), ".")
		if len(body) < format.min || len(body) > format.max {
			continue
		}
		end := at + len(prefix) + len(body)
		if looksRandom(body) && !isPlaceholder(body) {
			f.secretsEnd = end
			f.addf(format.rule, at, f.text[at:end], "this has the form of %s (%s%s); %s", format.what, prefix, masked, revoke)
		}
		return end
	}
	return at
}

// checkPrivateKey wants the key's material, since documents and parsers often
// hold the markers alone.
func (f *file) checkPrivateKey(at int) int {
	const maxLabel, maxKey, minMaterial = 30, 16 << 10, 60
	from := max(at-maxLabel, 0)
	begin := strings.LastIndex(f.text[from:at], "-----BEGIN ")
	if begin < 0 {
		return at
	}
	_, rest, _ := strings.Cut(f.text[at:min(at+maxKey, len(f.text))], "-----")
	body, after, _ := strings.Cut(rest, "-----")
	material := 0
	for word := range strings.FieldsFuncSeq(body, func(r rune) bool { return r > 'z' || !base64Bytes[r] }) {
		if len(word) >= 16 && looksRandom(word) {
			material += len(word)
		}
	}
	if material >= minMaterial && strings.HasPrefix(after, "END ") && !containsAny(body, "...", "…", "EXAMPLE") {
		f.secretsEnd = at + len(body)
		f.addf(secretCommitted, from+begin, body, "this is a private key; replace the key, remove it from the history, and keep the new one outside the skill")
	}
	return at + len(body)
}
