// Package evalv1 is the generated wire contract of the eval kind. Go plugins use
// package sdk/eval instead.
package evalv1
