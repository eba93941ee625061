package sdk_test

import (
	"fmt"
	"log"

	"github.com/tenon/tenon/sdk"
)

func ExampleManifest_Configure() {
	m, err := sdk.ParseManifest([]byte(`
kind: eval
id: no-todo
version: 1.0.0
description: Finds unfinished work
options:
  marker: {type: string, default: TODO}
  limit: {type: integer, default: 0}`))
	if err != nil {
		log.Fatal(err)
	}
	values, err := m.Configure(map[string]any{"limit": "3"})
	fmt.Println(m, string(values), err)
	// Output: eval/no-todo@1.0.0 {"limit":3,"marker":"TODO"} <nil>
}
