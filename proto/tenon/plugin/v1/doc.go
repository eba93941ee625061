// Package pluginv1 is the generated wire contract that every plugin serves,
// whatever its kind. Go plugins use package sdk instead.
package pluginv1
