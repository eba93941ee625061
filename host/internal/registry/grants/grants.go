// Package grants describes what a plugin is allowed to do.
package grants

import (
	"slices"
	"strconv"
	"strings"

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

// Beyond returns the part of s that granted does not hold.
func (s Set) Beyond(granted Set) Set {
	return Set{
		Permissions: sdk.Permissions{
			Input:    s.Input && !granted.Input,
			Read:     without(s.Read, granted.Read),
			Write:    without(s.Write, granted.Write),
			Ports:    without(s.Ports, granted.Ports),
			Env:      without(s.Env, granted.Env),
			Programs: without(s.Programs, granted.Programs),
		},
		Services: without(s.Services, granted.Services),
	}
}

// IsZero reports whether the set allows nothing.
func (s Set) IsZero() bool { return len(s.Describe()) == 0 }

func (s Set) String() string { return strings.Join(s.Describe(), ", ") }

func without[T comparable](values, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool { return slices.Contains(unwanted, v) })
}
