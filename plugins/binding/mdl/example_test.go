package mdl_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/binding/mdl"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	found, err := plugintest.Binding(context.Background(), mdl.Plugin(), plugintest.BindingInput{Locator: "testdata/example"})
	if err != nil {
		panic(err)
	}
	fmt.Println(found.Models[0].Name, found.Metrics[0].Name)
	// Output: orders revenue
}
