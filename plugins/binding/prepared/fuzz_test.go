package prepared

import (
	"testing"

	"github.com/tenon/tenon/plugins/binding/internal/bindingtest"
)

func FuzzRead(f *testing.F) {
	bindingtest.Fuzz(f, reader{}, `{"document": "context.json"}`, "testdata/example/context.json")
}
