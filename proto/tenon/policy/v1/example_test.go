package policyv1_test

import (
	"fmt"

	policyv1 "github.com/tenon/tenon/proto/tenon/policy/v1"
)

// A host or an SDK calls these methods. A Go plugin has package sdk serve them.
func Example() {
	service := policyv1.PolicyService_ServiceDesc
	for _, method := range service.Methods {
		fmt.Println(service.ServiceName, method.MethodName)
	}
	for _, stream := range service.Streams {
		fmt.Println(service.ServiceName, stream.StreamName, "(stream)")
	}
	// Output:
	// tenon.policy.v1.PolicyService Load
	// tenon.policy.v1.PolicyService Unload
	// tenon.policy.v1.PolicyService Train (stream)
	// tenon.policy.v1.PolicyService Score (stream)
}
