package rawsource_test

import (
	"context"
	"fmt"

	rawsource "github.com/tenon/tenon/plugins/binding/raw_source"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	found, err := plugintest.Binding(context.Background(), rawsource.Plugin(), plugintest.BindingInput{Locator: "testdata/example"})
	if err != nil {
		panic(err)
	}
	fmt.Println(*found.SourceIntrospectable, *found.RawDocsReadable)
	// Output: true false
}
