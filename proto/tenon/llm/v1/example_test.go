package llmv1_test

import (
	"fmt"

	llmv1 "github.com/tenon/tenon/proto/tenon/llm/v1"
)

// A host or an SDK calls these methods. A Go plugin has package sdk serve them.
func Example() {
	service := llmv1.LLMService_ServiceDesc
	for _, method := range service.Methods {
		fmt.Println(service.ServiceName, method.MethodName)
	}
	for _, stream := range service.Streams {
		fmt.Println(service.ServiceName, stream.StreamName, "(stream)")
	}
	// Output: tenon.llm.v1.LLMService Complete (stream)
}
