package safety

import (
	"strings"
	"sync"
)

// A check looks closely at the place where one of its words begins. It returns
// the offset up to which it need not be called again, which keeps a file full
// of such words from taking quadratic time.
type check struct {
	words []string // three bytes or more, matched in any case
	run   func(f *file, offset int) (done int)
}

func checks() []check {
	return []check{
		{tokenPrefixes(), (*file).checkToken},
		{[]string{"private key"}, (*file).checkPrivateKey},
		{[]string{"://"}, (*file).checkURLPassword},
		{[]string{"passw", "secret", "token", "api_key", "api-key", "apikey", "access_key", "bearer "}, (*file).checkAssignment},
		{[]string{"<!--"}, (*file).checkHTMLComment},
		{[]string{"]: #", "]: <>", "]:#"}, (*file).checkLinkComment},
		{[]string{"ignore ", "disregard ", "forget ", " the user"}, (*file).checkSourceComment},
		{fetchers, (*file).checkDownload},
		{[]string{"base64", "b64decode", "atob(", "xxd ", "fromhex", "fromcharcode", "powershell", "pwsh"}, (*file).checkDecoding},
	}
}

const (
	hashBits  = 14
	maxChecks = 16
)

// A triggerIndex finds the words of all checks in one pass, by a hash of their
// first three bytes.
type triggerIndex struct {
	bucketOf [1 << hashBits]uint8 // 0 for none
	buckets  [][]trigger
	checks   []check
}

type trigger struct {
	word  string
	check int
}

// mayBegin compares the last byte only, which rules out most false starts.
func (t trigger) mayBegin(s string) bool {
	last := len(t.word) - 1
	return last < len(s) && s[last]|0x20 == t.word[last]|0x20
}

// slide shifts a byte into a window, folding the case of letters.
func slide(window uint32, b byte) uint32 { return window<<8 | uint32(b|0x20) }

// hash ignores the oldest of a window's four bytes.
func hash(window uint32) uint32 {
	const multiplier = 0x3779B1 << 8
	return window * multiplier >> (32 - hashBits)
}

var triggers = sync.OnceValue(func() *triggerIndex {
	index := &triggerIndex{buckets: make([][]trigger, 1), checks: checks()}
	for i, c := range index.checks {
		for _, word := range c.words {
			bucket := &index.bucketOf[hash(slide(slide(slide(0, word[0]), word[1]), word[2]))]
			if *bucket == 0 {
				*bucket = uint8(len(index.buckets))
				index.buckets = append(index.buckets, nil)
			}
			index.buckets[*bucket] = append(index.buckets[*bucket], trigger{word, i})
		}
	}
	return index
})

// next returns the first offset from start on at which a word may begin, and
// the words to try there.
func (x *triggerIndex) next(s string, start int) (int, []trigger) {
	if start+2 >= len(s) {
		return len(s), nil
	}
	window := slide(slide(0, s[start]), s[start+1])
	for i, b := range []byte(s[start+2:]) {
		window = slide(window, b)
		if bucket := x.bucketOf[hash(window)]; bucket != 0 {
			return start + i, x.buckets[bucket]
		}
	}
	return len(s), nil
}

func (f *file) checkTriggers() {
	index := triggers()
	var done [maxChecks]int
	for at, words := index.next(f.text, 0); words != nil; at, words = index.next(f.text, at+1) {
		for _, t := range words {
			if at >= done[t.check] && t.mayBegin(f.text[at:]) && hasPrefixFold(f.text[at:], t.word) {
				done[t.check] = index.checks[t.check].run(f, at)
			}
		}
	}
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func containsAny(s string, words ...string) bool {
	for _, word := range words {
		if strings.Contains(s, word) {
			return true
		}
	}
	return false
}

func isDigit(b byte) bool        { return '0' <= b && b <= '9' }
func isAlphanumeric(b byte) bool { return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' }

// leading returns the start of s that has only ASCII letters, digits and the
// bytes of extra.
func leading(s, extra string) string {
	for i := range len(s) {
		if !isAlphanumeric(s[i]) && strings.IndexByte(extra, s[i]) < 0 {
			return s[:i]
		}
	}
	return s
}
