package pluginv1_test

import (
	"fmt"

	pluginv1 "github.com/tenon/tenon/proto/tenon/plugin/v1"
)

// A host or an SDK calls these methods. A Go plugin has package sdk serve them.
func Example() {
	service := pluginv1.PluginService_ServiceDesc
	for _, method := range service.Methods {
		fmt.Println(service.ServiceName, method.MethodName)
	}
	for _, stream := range service.Streams {
		fmt.Println(service.ServiceName, stream.StreamName, "(stream)")
	}
	// Output: tenon.plugin.v1.PluginService Describe
}
