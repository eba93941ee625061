package skill_test

import (
	"fmt"
	"log"

	"github.com/tenon/tenon/sdk/eval/skill"
)

func ExampleFile_Frontmatter() {
	file, err := skill.Decode("SKILL.md", []byte("---\nname: pdf\nmetadata:\n  version: 1.10\n---\n"))
	if err != nil {
		log.Fatal(err)
	}
	fields, err := file.Frontmatter()
	if err != nil {
		log.Fatal(err)
	}
	version := fields.Get("metadata").Get("version")
	fmt.Printf("%s at %d:%d\n", version.Text, version.Line, version.Column)
	fmt.Println(fields.Get("license").Kind == skill.Absent)
	// Output:
	// 1.10 at 4:12
	// true
}
