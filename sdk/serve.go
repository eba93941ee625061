package sdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/tenon/tenon/internal/wire"
	pluginv1 "github.com/tenon/tenon/proto/tenon/plugin/v1"
)

// Serve runs the program as one of the given plugins, chosen by the host, and
// never returns: the process exits, with its children, when the host is done
// with it or gone. Run with the argument "describe", the program prints the
// manifests as JSON instead.
//
// A panic in a call fails that call alone. Whatever the plugin writes to
// standard output or standard error becomes its log; standard input is empty.
func Serve(plugins ...Plugin) {
	var err error
	switch {
	case len(os.Args) == 2 && os.Args[1] == "describe":
		err = describe(os.Stdout, plugins)
	case os.Getenv(wire.Handshake.MagicCookieKey) != wire.Handshake.MagicCookieValue:
		err = errors.New(`this program is a tenon plugin, which the tenon command starts; run it with "describe" to see its manifest`)
	default:
		err = serve(plugins)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func describe(w io.Writer, plugins []Plugin) error {
	manifests := make([]Manifest, len(plugins))
	for i, p := range plugins {
		var err error
		if manifests[i], err = p.Manifest(); err != nil {
			return err
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(manifests)
}

// choose returns the plugin that the host asked for. A lone plugin is served
// whatever was asked: the host's comparison of manifests explains a mismatch.
func choose(plugins []Plugin, wanted string) (Plugin, Manifest, error) {
	var held []string
	for _, p := range plugins {
		m, err := p.Manifest()
		if err != nil || m.String() == wanted || len(plugins) == 1 {
			return p, m, err
		}
		held = append(held, m.String())
	}
	return Plugin{}, Manifest{}, fmt.Errorf("this binary does not hold %q; it holds: %s", wanted, strings.Join(held, ", "))
}

func serve(plugins []Plugin) error {
	p, manifest, err := choose(plugins, os.Getenv(wire.EnvPlugin))
	if err != nil {
		return err
	}
	manifestJSON, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	token := os.Getenv(wire.EnvToken)
	if token == "" {
		return fmt.Errorf("the host set no %s", wire.EnvToken)
	}
	// Children have no business with the token.
	if err := os.Unsetenv(wire.EnvToken); err != nil {
		return err
	}
	hostToken = token
	if err := exitWithHost(); err != nil {
		return err
	}

	stdout, stderr := os.Stdout, os.Stderr
	identity := &identityServer{
		response: &pluginv1.DescribeResponse{ManifestJson: string(manifestJSON), Abilities: p.abilities},
		// go-plugin reroutes these through a gRPC stream, which loses the last
		// words of a plugin that exits.
		onFirstCall: sync.OnceFunc(func() { os.Stdout, os.Stderr = stdout, stderr }),
	}
	plugin.Serve(&plugin.ServeConfig{
		HandshakeConfig: wire.Handshake,
		VersionedPlugins: wire.PluginSets(func(server grpc.ServiceRegistrar) {
			pluginv1.RegisterPluginServiceServer(server, identity)
			p.Register(server)
		}),
		GRPCServer: func([]grpc.ServerOption) *grpc.Server { return wire.NewServer(token, nil) },
		Logger:     hclog.New(&hclog.LoggerOptions{Level: hclog.Error, Output: stderr}),
	})
	return nil
}

// exitWithHost takes over standard input, a pipe that only the host holds
// open, and ends the process and its children when it closes.
func exitWithHost() error {
	lifeline := os.Stdin
	empty, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	os.Stdin = empty
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		killOwnGroup()
		os.Exit(0)
	}()
	return nil
}

type identityServer struct {
	pluginv1.UnimplementedPluginServiceServer
	response    *pluginv1.DescribeResponse
	onFirstCall func()
}

func (s *identityServer) Describe(context.Context, *pluginv1.DescribeRequest) (*pluginv1.DescribeResponse, error) {
	s.onFirstCall()
	return s.response, nil
}
