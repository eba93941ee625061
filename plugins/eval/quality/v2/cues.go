package quality

import (
	"slices"
	"strings"
)

// A cue is a phrase in lower case. It is matched against spaced text, so a
// space at either end stands for the edge of a word.

// leadingCues open a clause that gives an occasion.
var leadingCues = []string{
	" when ", " whenever ", " if ", " before ", " after ", " during ", " while ", " trigger", " use for ", " use to ", " use it ", " use this ",
	" use on ", " use in ", " use at ", " use with ", " use as ", " use only ", " use proactively ", " used for ", " used to ", " useful for ",
	" ideal for ", " best for ", " use cases ", " invoke ", " activate", " applies to ", " for requests ", " for tasks ", " for questions ",
	" cuando ", " si ", " antes de ", " después de ", " úsalo ", " úsala ", " úsese ", " usar para ", " usar al ", " usa esta ", " útil para ",
	" wenn ", " falls ", " sobald ", " bevor ", " nachdem ", " bei ", " beim ", " verwenden für ", " verwende für ",
	" quand ", " lorsqu", " lors d", " avant d", " après ", " utiliser pour ", " quando ", " use para ", " use ao ", " depois de ",
	" когда ", " если ", " при ", " перед ", " после ", " используйте для ", " используй для ", " используется для ", " использовать для ",
	"用于", "用於", "适用", "適用", "适合", "適合",
}

// closingCues end such a clause.
var closingCues = []string{
	"时", "時", "之前", "之后", "之後", "前使用", "后使用", "後使用", "触发", "觸發", "场景",
	"とき", "場合", "際", "前に", "後に", "たら", "に使", "で使", "때", "경우", "전에", "후에", " 시 ", "에 사용", "면 ",
}

// whenOpenings start a description with its occasion.
var whenOpenings = []string{
	" when ", " whenever ", " use when", " use this when", " use this skill when", " use before ", " use after ", " use if ", " this skill should be used when ",
	" cuando ", " usar cuando ", " úsalo cuando ", " úsala cuando ", " wenn ", " verwenden wenn ", " utiliser quand ", " à utiliser ", " use quando ",
	" когда ", " используйте когда ", " используй когда ", " использовать когда ", " 当", " 當",
}

// whenEndings close a first sentence that may be nothing but an occasion.
var whenEndings = []string{"时使用", "時使用", "前使用", "ときに使", "場合に使", "때 사용"}

var personalOpenings = []string{
	" i can ", " i will ", " i ll ", " i help ", " i am ", " i m ", " we ", " you can ", " let me ",
	" puedo ", " ich ", " je ", " eu posso ", " я ", " 我可以", " 我能", " 我会", " 私は", " 저는 ",
}

var placeholderOpenings = []string{
	" tbd ", " fixme ", " xxx ", " lorem ipsum ", " placeholder description ", " placeholder text ", " coming soon ", " n a ", " asdf",
	" replace with description ", " replace with a description ", " replace this ", " replace me ", " fill in later ", " fill this in ",
	" description here ", " description goes here ", " description of the skill ", " description of this skill ", " description of what ",
	" a description of ", " brief description ", " a brief description ", " short description ", " a short description ",
	" a clear description of ", " your description ", " your skill description ", " skill description here ", " no description ",
	" add description ", " add a description here ", " add your description ", " insert description ", " enter description ",
	" describe what this skill ", " describe what the skill ", " describe your skill ", " what this skill does ", " to be written ", " to be determined ",
	" 待补充", " 待填写", " 待定 ", " 占位 ", " 在此填写", " 未定 ", " ここに説明", " 여기에 설명", " 설명을 입력", " descripción aquí ", " beschreibung hier ", " описание здесь ",
}

// todoSubjects follow "TODO" in a description that is about to-do items.
var todoSubjects = []string{" list", " comment", " item", " track", " manag", " md ", " txt ", " app", " file", " and ", " fixme ", " scan"}

var vagueNames = []string{"helper", "helpers", "util", "utils", "tool", "tools", "misc", "stuff", "skill", "my-skill", "new-skill", "documents", "data", "files"}

// spaced returns the words of s in lower case, each between spaces.
func spaced(s string) string {
	var b strings.Builder
	b.Grow(len(s) + 2)
	b.WriteByte(' ')
	for w := (word{}); w.next(s); {
		b.WriteString(w.text)
		b.WriteByte(' ')
	}
	return strings.ToLower(b.String())
}

func startsWithAny(s string, cues []string) bool {
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.HasPrefix(s, cue) })
}

func containsAny(s string, cues []string) bool {
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(s, cue) })
}
