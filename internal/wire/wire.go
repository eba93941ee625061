// Package wire holds what the host and the SDK must agree on beyond the
// .proto files: the handshake, the launch environment, limits and call ids.
package wire

import (
	"context"
	"errors"

	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
)

// Protocol1 is the first version of the protocol.
const Protocol1 = 1

// Protocols lists every version that this host and SDK speak, oldest first.
// A released version is never removed.
var Protocols = []int{Protocol1}

// MaxMessage bounds a gRPC message in either direction, in bytes.
const MaxMessage = 64 << 20

// Variables that the host sets for a launch.
const (
	EnvPlugin     = "TENON_PLUGIN"      // KIND/ID@VERSION, selecting one plugin of the binary
	EnvToken      = "TENON_TOKEN"       // the secret that every call carries
	EnvHostSocket = "TENON_HOST_SOCKET" // where host services listen, if any are required
)

// Handshake tells a launch by the host from a person running the binary.
var Handshake = plugin.HandshakeConfig{MagicCookieKey: "TENON_HANDSHAKE", MagicCookieValue: "tenon-plugin"}

// PluginSets returns what go-plugin needs to negotiate a protocol. On the
// plugin's side, register adds its services; the host passes nil.
func PluginSets(register func(grpc.ServiceRegistrar)) map[int]plugin.PluginSet {
	sets := map[int]plugin.PluginSet{}
	for _, protocol := range Protocols {
		sets[protocol] = plugin.PluginSet{"tenon": &services{register: register}}
	}
	return sets
}

type services struct {
	plugin.NetRPCUnsupportedPlugin
	register func(grpc.ServiceRegistrar)
}

func (s *services) GRPCServer(_ *plugin.GRPCBroker, server *grpc.Server) error {
	s.register(server)
	return nil
}

func (*services) GRPCClient(context.Context, *plugin.GRPCBroker, *grpc.ClientConn) (any, error) {
	return nil, errors.New("clients are made from the connection, not dispensed")
}
