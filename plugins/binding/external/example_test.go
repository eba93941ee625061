package external_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/binding/external"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	found, err := plugintest.Binding(context.Background(), external.Plugin(), plugintest.BindingInput{Locator: "billing"})
	if err != nil {
		panic(err)
	}
	fmt.Println(found.Declined)
	// Output: [*]
}
