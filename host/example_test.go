package host_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/tenon/tenon/host"
	"github.com/tenon/tenon/sdk/llm"
)

// BundledDir is wherever tenon-eval and its fellows are installed.
func ExampleHost_Eval() {
	h, err := host.Open(host.Options{BundledDir: os.Getenv("GOBIN")})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	report, err := h.Eval(context.Background(), host.EvalRequest{Paths: []string{"testdata/greet"}})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(report.Skills[0].Name, report.Skills[0].Passed)
	// Output: greet false
}

func ExampleHost_Decide() {
	h, err := host.Open(host.Options{BundledDir: os.Getenv("GOBIN")})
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

// The recording is of a scripted server. Without Replay, the call goes to the vendor.
func ExampleHost_Ask() {
	h, err := host.Open(host.Options{BundledDir: os.Getenv("GOBIN"), Models: host.ModelOptions{Replay: "testdata/recordings"}})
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
	// Output: Hello! How can I help?
}
