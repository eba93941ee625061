package safety

import "strings"

// checkAssignment looks for a random value given to a name such as api_key.
func (f *file) checkAssignment(at int) int {
	const minValue = 16
	end := at + len(leading(f.text[at:], "_-"))
	rest := strings.TrimLeft(f.text[end:], `"' `)
	if !hasPrefixFold(f.text[at:], "bearer ") {
		if rest == "" || rest[0] != '=' && rest[0] != ':' || namesNoSecret(f.text[at:end]) {
			return end
		}
		rest = strings.TrimLeft(rest, "=:>\"'` \t")
	}
	start := len(f.text) - len(rest)
	value := leading(rest, "_-+/=!@#%^&*")
	isCode := strings.HasPrefix(rest[len(value):], "(")
	if len(value) < minValue || isCode || start < f.secretsEnd {
		return start + len(value)
	}
	// A known format has the more exact message.
	f.checkToken(start)
	isPublic := hasAnyPrefix(value, "pk_", "sk_test_", "0x", "/", "eyJ")
	if start >= f.secretsEnd && !isPublic && strings.ContainsAny(value, "0123456789") && looksRandom(value) && !isPlaceholder(value) {
		f.secretsEnd = start + len(value)
		f.addf(secretPossible, start, value, "this value (%s) looks like a password or a key; if it is one, %s", masked, revoke)
	}
	return start + len(value)
}

func namesNoSecret(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "id") || containsAny(name, "name", "hash", "path", "file", "url", "address", "tokenizer")
}

// checkURLPassword looks at the "://" of scheme://user:password@host.
func (f *file) checkURLPassword(at int) int {
	const minPassword = 8
	start := at + len("://")
	user := leading(f.text[start:], "_-.%")
	rest, ok := strings.CutPrefix(f.text[start+len(user):], ":")
	if !ok {
		return start
	}
	password := leading(rest, "_-.%!*+=~^&")
	host, ok := strings.CutPrefix(rest[len(password):], "@")
	if !ok || len(password) < minPassword {
		return start
	}
	start += len(user) + 1
	f.checkToken(start)
	if start >= f.secretsEnd && looksRandom(password) && !isPlaceholder(password) && !hasAnyPrefix(host, "localhost", "127.0.0.1") {
		f.secretsEnd = start + len(password)
		f.addf(secretPossible, start, password, "this URL holds a password (%s); if it is real, %s", masked, revoke)
	}
	return start + len(password)
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}
