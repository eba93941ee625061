package dbt_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/binding/dbt"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	found, err := plugintest.Binding(context.Background(), dbt.Plugin(), plugintest.BindingInput{Dir: "../../../examples/support-desk/analyst", Locator: "warehouse"})
	if err != nil {
		panic(err)
	}
	fmt.Println(found.Models[0].Name)
	// Output: customers
}
