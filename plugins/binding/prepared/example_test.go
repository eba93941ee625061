package prepared_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/binding/prepared"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	found, err := plugintest.Binding(context.Background(), prepared.Plugin(), plugintest.BindingInput{
		Locator: "shop", Extra: map[string]any{"document": "testdata/example/context.json"},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(found.Models[0].Name)
	// Output: orders
}
