package dbt

import (
	"testing"

	"github.com/tenon/tenon/plugins/binding/internal/bindingtest"
)

func FuzzRead(f *testing.F) {
	bindingtest.Fuzz(f, reader{}, `{}`, "../../../examples/support-desk/analyst/warehouse/target/manifest.json", "../../../examples/support-desk/analyst/warehouse/target/catalog.json")
}
