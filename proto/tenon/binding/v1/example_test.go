package bindingv1_test

import (
	"fmt"

	bindingv1 "github.com/tenon/tenon/proto/tenon/binding/v1"
)

// A host or an SDK calls these methods. A Go plugin has package sdk serve them.
func Example() {
	service := bindingv1.BindingService_ServiceDesc
	for _, method := range service.Methods {
		fmt.Println(service.ServiceName, method.MethodName)
	}
	for _, stream := range service.Streams {
		fmt.Println(service.ServiceName, stream.StreamName, "(stream)")
	}
	// Output: tenon.binding.v1.BindingService Read
}
