// Tenon-binding serves the bundled binding plugins. The tenon command starts it.
package main

import (
	"github.com/tenon/tenon/plugins/binding/dbt"
	"github.com/tenon/tenon/plugins/binding/external"
	"github.com/tenon/tenon/plugins/binding/mdl"
	"github.com/tenon/tenon/plugins/binding/prepared"
	rawsource "github.com/tenon/tenon/plugins/binding/raw_source"
	"github.com/tenon/tenon/sdk"
)

func main() {
	sdk.Serve(dbt.Plugin(), external.Plugin(), mdl.Plugin(), prepared.Plugin(), rawsource.Plugin())
}
