package openaiapi

import (
	"encoding/json"
	"slices"
)

// A SchemaFormat asks for a reply that follows a JSON Schema.
type SchemaFormat struct {
	Name   string          `json:"name"`
	Schema json.RawMessage `json:"schema"`
	Strict bool            `json:"strict"`
}

// NewSchemaFormat asks for strict mode where the schema allows it: OpenAI
// rejects a strict schema that has an open object or an optional property.
func NewSchemaFormat(schema json.RawMessage) SchemaFormat {
	var root map[string]any
	strict := json.Unmarshal(schema, &root) == nil && closed(root)
	return SchemaFormat{Name: "reply", Schema: schema, Strict: strict}
}

// closed reports whether every object in a schema requires exactly its properties.
func closed(node any) bool {
	schema, _ := node.(map[string]any)
	for _, keyword := range []string{"allOf", "oneOf", "not", "if", "dependentRequired", "dependentSchemas"} {
		if _, outsideStrictMode := schema[keyword]; outsideStrictMode {
			return false
		}
	}
	properties, _ := schema["properties"].(map[string]any)
	types, _ := schema["type"].([]any)
	isObject := properties != nil || schema["type"] == "object" || slices.Contains(types, any("object"))
	if isObject && schema["additionalProperties"] != false {
		return false
	}
	required, _ := schema["required"].([]any)
	for name := range properties {
		if !slices.Contains(required, any(name)) {
			return false
		}
	}
	children, _ := schema["anyOf"].([]any)
	if items, ok := schema["items"]; ok {
		children = append(children, items)
	}
	for _, keyword := range []string{"properties", "$defs", "definitions"} {
		named, _ := schema[keyword].(map[string]any)
		for _, child := range named {
			children = append(children, child)
		}
	}
	return !slices.ContainsFunc(children, func(child any) bool { return !closed(child) })
}
