// Package bindingv1 is the generated wire contract of the binding kind. Go plugins use
// package sdk/binding instead.
package bindingv1
