// Package grants describes what a plugin is allowed to do.
package grants

import (
	"strconv"

	"github.com/tenon/tenon/sdk"
)

// A Set is a plugin's permissions together with the host services it may call.
type Set struct {
	sdk.Permissions `yaml:",inline"`
	Services        []string `yaml:"services,omitempty" json:"services,omitempty"`
}

// Of returns what a manifest asks for.
func Of(m sdk.Manifest) Set {
	return Set{Permissions: m.Permissions, Services: m.Requires}
}

// Describe returns a phrase for each permission, to follow "it may".
func (s Set) Describe() []string {
	var phrases []string
	add := func(verb string, objects []string) {
		for _, object := range objects {
			phrases = append(phrases, verb+" "+object)
		}
	}
	if s.Input {
		add("read", []string{"its input"})
	}
	add("read", s.Read)
	add("write", s.Write)
	for _, port := range s.Ports {
		add("connect to TCP port", []string{strconv.Itoa(port)})
	}
	add("see the variable", s.Env)
	add("run", s.Programs)
	add("call the host service", s.Services)
	return phrases
}
