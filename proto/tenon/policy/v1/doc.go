// Package policyv1 is the generated wire contract of the policy kind. Go plugins use
// package sdk/policy instead.
package policyv1
