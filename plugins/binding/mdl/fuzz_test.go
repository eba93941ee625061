package mdl

import (
	"testing"

	"github.com/tenon/tenon/plugins/binding/internal/bindingtest"
)

func FuzzRead(f *testing.F) {
	bindingtest.Fuzz(f, reader{}, `{}`, "testdata/example/mdl.json")
}
