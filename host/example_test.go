package host_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tenon/tenon/host"
	"github.com/tenon/tenon/internal/testenv"
	"github.com/tenon/tenon/sdk/llm"
)

// bundled is the folder with tenon-eval and its fellows, such as GOBIN.
func bundled() string { return testenv.MustBinDir() }

func ExampleHost_Eval() {
	h, err := host.Open(host.Options{BundledDir: bundled()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	report, err := h.Eval(context.Background(), host.EvalRequest{Paths: []string{"../examples/skills/release-notes"}})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(report.Skills[0].Name, report.Skills[0].Passed)
	// Output: release-notes true
}

func ExampleHost_Decide() {
	h, err := host.Open(host.Options{BundledDir: bundled()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	d, err := h.Decide(context.Background(), host.DecideRequest{Gate: "testdata/alerts.yaml", Text: "the site is down"})
	if err != nil || d.Abstain {
		log.Print(d.Action, err)
		return
	}
	fmt.Println(*d.ID)
	// Output: page
}

func ExampleHost_Ask() {
	h, err := host.Open(host.Options{BundledDir: bundled()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	_, err = h.Ask(context.Background(), host.AskRequest{
		Request: llm.Request{Model: "anthropic:claude-sonnet-4-5", Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}, Stream: true},
		OnText:  func(piece string) { fmt.Print(piece) },
	})
	if err != nil {
		log.Print(err)
	}
}
