package binding_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/sdk/binding"
	"github.com/tenon/tenon/sdk/plugintest"
)

var manifest = []byte("kind: binding\nid: tables\nversion: 1.0.0\ndescription: Takes the locator for a list of tables\n")

type tableList struct{}

func (tableList) Read(_ context.Context, s binding.Source) (binding.Context, error) {
	c := binding.Context{Declined: []string{"model_has_timestamp"}}
	for _, name := range strings.Fields(s.Locator) {
		c.Models = append(c.Models, binding.Model{Name: name})
	}
	if len(c.Models) == 0 {
		return c, &binding.Error{Key: "project", Message: "no table is named; list some, with spaces between"}
	}
	return c, nil
}

// A main function would hand the plugin to sdk.Serve.
func Example() {
	plugin := binding.Plugin(manifest, tableList{})
	c, err := plugintest.Binding(context.Background(), plugin, plugintest.BindingInput{Locator: "orders customers"})
	fmt.Println(len(c.Models), c.Models[0].Name, err)
	// Output: 2 orders <nil>
}
