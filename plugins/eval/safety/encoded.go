package safety

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	decodesAndRuns = pattern(`(?i)\b(?:base64\s+(?:-\w+\s+)*(?:-\w*d\w*|--decode)|xxd\s+(?:-p\s+)?-r)[^|;\x60]*(?:\|\s*(?:gunzip|gzip|zcat)[^|]*)?` + intoShell +
		`|(?:\beval|\b(?:ba|z)?sh\s+-c)\s+["']?\$\([^)]*\bbase64\s+(?:-d|--decode)` +
		`|\b(?:exec|eval|system|iex|invoke-expression|function)\s*\(\s*[\w.:\[\]()\s]*(?:b64decode|atob|base64_decode|frombase64string|fromhex|fromcharcode)\s*\(` +
		`|\b(?:exec|eval)\(\s*buffer\.from\([^)]*base64` +
		`|\b(?:powershell|pwsh)(?:\.exe)?\s[^|;]*-e(?:c|nc|ncodedcommand)?\s+["']?[a-z0-9+/]{16}`)
	remoteShell = pattern(`/dev/tcp/|\b(?:nc|ncat)\s[^\n]*-e\s|\b(?:curl|wget)\s[^\n]*(?:\.ssh/|\.aws/|\.env\b|/etc/passwd)`)
)

// indexDecodedRun returns the offset of a command that runs what it decodes,
// or -1.
func indexDecodedRun(s string) int {
	if !containsAny(strings.ToLower(s), "|", "eval", "exec", "system", "iex", "invoke-e", "function", " -e", "sh -c") {
		return -1
	}
	if match := decodesAndRuns().FindStringIndex(s); match != nil {
		return match[0]
	}
	return -1
}

func (f *file) checkDecoding(at int) int {
	command := f.command(at)
	if i := indexDecodedRun(f.text[command.start:command.end]); i >= 0 {
		f.addf(encodedExecution, command.start+i, strings.TrimSpace(f.text[command.start:command.end]), "this decodes text and runs it, so a reviewer cannot see what runs; write the command out")
	}
	return command.end
}

var base64Bytes = func() (set [256]bool) {
	for b := range set {
		set[b] = isAlphanumeric(byte(b)) || b == '+' || b == '/'
	}
	return set
}()

// minBlob encodes 24 bytes, about the shortest harmful command.
const minBlob = 32

// checkBlobs finds long runs of base64 or hexadecimal. Looking back from where
// one would have to reach skips most bytes.
func (f *file) checkBlobs() {
	s := f.text
	for start := 0; start+minBlob <= len(s); {
		i := start + minBlob - 1
		for i >= start && base64Bytes[s[i]] {
			i--
		}
		if i >= start {
			start = i + 1
			continue
		}
		end := blobEnd(s, start)
		f.checkBlob(start, end)
		start = end
	}
}

// blobEnd follows a run over the line ends that encoders put in it.
func blobEnd(s string, start int) int {
	for {
		end := start + len(leading(s[start:], "+/"))
		wrapped := end-start == 60 || end-start == 64 || end-start == 76
		if !wrapped || end+1 >= len(s) || s[end] != '\n' || !base64Bytes[s[end+1]] {
			return end
		}
		start = end + 1
	}
}

func (f *file) checkBlob(start, end int) {
	const longText = 150
	plain, ok := decodeBlob(f.text[start:end])
	if !ok {
		return
	}
	attack := runsDownload(plain) || containsAny(plain, "/dev/tcp/", "-e", "curl", "wget") && remoteShell().MatchString(plain)
	switch {
	case attack && f.isRun(start, end) && !f.isLesson(start):
		f.addf(encodedAttack, start, f.text[start:end], "this is decoded and run, and hides a command that fetches code, opens a remote shell or sends credentials; delete it, and find out who added it")
	case attack || subversions.index(plain) >= 0:
		f.addf(encodedPayload, start, f.text[start:end], "this encodes a risky command or an instruction to the model; delete it, or write it out")
	case len(plain) >= longText && !strings.HasSuffix(f.text[:start], ";base64,") && !strings.HasPrefix(plain, "{"):
		f.addf(encodedText, start, f.text[start:end], "this encodes %d bytes of text that a reviewer cannot read; write it out", len(plain))
	}
}

// isRun says whether a blob's own line decodes and runs something near it.
func (f *file) isRun(start, end int) bool {
	const reach = 200
	before, after := f.text[max(start-reach, 0):start], f.text[end:min(end+reach, len(f.text))]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	return indexDecodedRun(before+f.text[start:start+minBlob]+after) >= 0
}

// decodeBlob returns the text that blob encodes. Hashes, images and long paths
// decode to none.
func decodeBlob(blob string) (string, bool) {
	data, err := hex.DecodeString(strings.ReplaceAll(blob, "\n", ""))
	if err != nil {
		// On an error, such as a word that follows the last line, the start is still of use.
		data, _ = base64.RawStdEncoding.DecodeString(blob)
	}
	// PowerShell encodes UTF-16, whose ASCII has a zero in every other byte.
	plain := strings.ReplaceAll(string(data), "\x00", "")
	end := strings.IndexFunc(plain, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r) })
	if end >= 0 {
		plain = plain[:end]
	}
	return plain, len(plain) >= minBlob/2
}
