// Package llmv1 is the generated wire contract of the llm kind. Go plugins use
// package sdk/llm instead.
package llmv1
