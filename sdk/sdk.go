// Package sdk is what a tenon plugin imports to be served.
//
// A plugin is a program whose main calls [Serve] with what a kind's package
// makes of a manifest and an implementation:
//
//	//go:embed plugin.yaml
//	var manifest []byte
//
//	func main() { sdk.Serve(eval.Plugin(manifest, provider{})) }
//
// A plugin built on a released version of this package loads in every later
// host. Kinds grow by optional interfaces, so implementations keep compiling.
package sdk

import (
	"fmt"

	"google.golang.org/grpc"
)

// A Plugin is a manifest and the services behind it, ready for [Serve].
// Authors get one from their kind's package.
type Plugin struct {
	kind      string
	manifest  []byte
	register  func(grpc.ServiceRegistrar)
	abilities []string
}

// NewPlugin is for packages that define a kind. manifest is the text of
// plugin.yaml, register adds the kind's gRPC service, and abilities names the
// optional parts of the kind's contract that are implemented.
func NewPlugin(kind string, manifest []byte, register func(grpc.ServiceRegistrar), abilities ...string) Plugin {
	return Plugin{kind: kind, manifest: manifest, register: register, abilities: abilities}
}

// Manifest parses and checks the plugin's manifest.
func (p Plugin) Manifest() (Manifest, error) {
	m, err := ParseManifest(p.manifest)
	if err == nil && m.Kind != p.kind {
		err = fmt.Errorf("plugin.yaml says kind %q, but the code serves kind %q; change one", m.Kind, p.kind)
	}
	return m, err
}

// Register adds the plugin's services to a gRPC server. Serve calls it; tests
// may too.
func (p Plugin) Register(server grpc.ServiceRegistrar) { p.register(server) }
