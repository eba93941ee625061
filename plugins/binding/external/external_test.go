package external

import (
	"slices"
	"testing"

	"github.com/tenon/tenon/sdk/binding"
	"github.com/tenon/tenon/sdk/plugintest"
)

func TestDeclinesEverythingWhateverTheKeys(t *testing.T) {
	c, err := plugintest.Binding(t.Context(), Plugin(), plugintest.BindingInput{Locator: "../elsewhere", Extra: map[string]any{"tenant": 7}})
	if err != nil || c.ParseError != "" || !slices.Equal(c.Declined, []string{binding.AllPredicates}) {
		t.Errorf("got %+v, %v", c, err)
	}
}
