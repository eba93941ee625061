//go:build unix

package kernel_test

// This file defines a fifth kind, "toy", and a host service, "clock", entirely
// outside the kernel. The test binary serves the kind when launched as a
// plugin, and misbehaves as the plugin's id tells it to.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/tenon/tenon/host/internal/kernel"
	pluginv1 "github.com/tenon/tenon/proto/tenon/plugin/v1"
	"github.com/tenon/tenon/sdk"
)

type handler func(ctx context.Context, request string) (string, error)

// service registers a gRPC service with one method, from string to string.
func service(name string, handle handler) func(grpc.ServiceRegistrar) {
	method := func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		var request wrapperspb.StringValue
		if err := decode(&request); err != nil {
			return nil, err
		}
		return intercept(ctx, &request, &grpc.UnaryServerInfo{}, func(ctx context.Context, _ any) (any, error) {
			reply, err := handle(ctx, request.GetValue())
			return wrapperspb.String(reply), err
		})
	}
	return func(r grpc.ServiceRegistrar) {
		r.RegisterService(&grpc.ServiceDesc{ServiceName: name, Methods: []grpc.MethodDesc{{MethodName: "Do", Handler: method}}}, nil)
	}
}

func invoke(ctx context.Context, conn grpc.ClientConnInterface, service, request string) (string, error) {
	var reply wrapperspb.StringValue
	err := conn.Invoke(ctx, "/"+service+"/Do", wrapperspb.String(request), &reply)
	return reply.GetValue(), err
}

func toyManifest(id string) []byte {
	more := ""
	if id == "caller" {
		more = "requires: [clock]"
	}
	return fmt.Appendf(nil, "{kind: toy, id: %s, version: 1.0.0, description: A toy, %s}", id, more)
}

func toy(t testing.TB, id string) kernel.Plugin {
	t.Helper()
	m, err := sdk.ParseManifest(toyManifest(id))
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return kernel.Plugin{Manifest: m, Path: self, Grants: sdk.Permissions{Programs: []string{"sleep", self}}}
}

func TestMain(m *testing.M) {
	if name := os.Getenv("TENON_PLUGIN"); name != "" {
		serveToy(strings.TrimSuffix(strings.TrimPrefix(name, "toy/"), "@1.0.0"))
	}
	if len(os.Args) == 2 && os.Args[1] == "describe" {
		serveToy("good")
	}
	if os.Getenv("BE_HOST") != "" {
		beHost(os.Getenv("BE_HOST"))
	}
	goleak.VerifyTestMain(m)
}

func serveToy(id string) {
	switch id {
	case "chatty":
		fmt.Println("loading the model")
	case "quitter":
		fmt.Fprintln(os.Stderr, "no licence file")
		os.Exit(3)
	case "sleeper":
		time.Sleep(time.Hour)
	case "future", "past":
		fmt.Printf("1|%d|unix|/nowhere|grpc\n", map[string]int{"future": 99}[id])
		time.Sleep(time.Hour)
	case "redirector":
		fmt.Println("1|1|unix|" + os.TempDir() + "/../elsewhere|grpc")
		time.Sleep(time.Hour)
	case "unlimited":
		serveWithoutSDK(id)
	case "impostor":
		id = "other"
	case "deaf": // never notices the end of standard input
		os.Stdin, keptOpen, _ = os.Pipe()
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
	}
	sdk.Serve(sdk.NewPlugin("toy", toyManifest(id), service("toy.Toy", play), "juggling"))
}

var keptOpen *os.File

// serveWithoutSDK speaks the protocol by hand, as another language would, and
// sets no limits.
func serveWithoutSDK(id string) {
	listener, err := net.Listen("unix", os.Getenv("PLUGIN_UNIX_SOCKET_DIR")+"/s")
	if err != nil {
		panic(err)
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(func(ctx context.Context, req any, _ *grpc.UnaryServerInfo, h grpc.UnaryHandler) (any, error) {
		return h(ctx, req)
	}))
	service("toy.Toy", play)(server)
	pluginv1.RegisterPluginServiceServer(server, identity{id: id})
	go func() { _ = server.Serve(listener) }()
	fmt.Printf("1|1|unix|%s|grpc\n", listener.Addr())
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}

type identity struct {
	pluginv1.UnimplementedPluginServiceServer
	id string
}

func (i identity) Describe(context.Context, *pluginv1.DescribeRequest) (*pluginv1.DescribeResponse, error) {
	manifest := fmt.Sprintf(`{"kind": "toy", "id": %q, "version": "1.0.0", "description": "A toy"}`, i.id)
	return &pluginv1.DescribeResponse{ManifestJson: manifest}, nil
}

func play(ctx context.Context, request string) (string, error) {
	verb, arg, _ := strings.Cut(request, " ")
	switch verb {
	case "length":
		return strconv.Itoa(len(arg)), nil
	case "fill":
		n, _ := strconv.Atoi(arg)
		return strings.Repeat("x", n), nil
	case "environ":
		return strings.Join(os.Environ(), "\n"), nil
	case "keep": // returns what the last launch kept
		if sdk.CacheDir() == "" {
			return "no cache", nil
		}
		kept, _ := os.ReadFile(sdk.CacheDir() + "/kept")
		return string(kept), os.WriteFile(sdk.CacheDir()+"/kept", []byte(arg), 0o666)
	case "stdin":
		data, err := io.ReadAll(os.Stdin)
		return string(data), err
	case "spawn", "detach":
		child := exec.Command("sleep", "60")
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: verb == "detach"}
		if err := child.Start(); err != nil {
			return "", err
		}
		return strconv.Itoa(child.Process.Pid), nil
	case "panic":
		panic("dropped the ball")
	case "crash":
		go panic("dropped everything")
		select {}
	case "flood":
		for range 64 {
			line := strings.Repeat("x", 128<<10)
			fmt.Fprint(os.Stdout, line)
			fmt.Fprint(os.Stderr, line)
		}
		return "", nil
	case "log":
		fmt.Fprintln(os.Stderr, "[WARN] to stderr")
		fmt.Fprintln(os.Stderr, `{"@level":"info","@message":5}`)
		fmt.Fprintln(os.Stderr, `{"level":"INFO","msg":"loaded","n":2}`)
		fmt.Println("to stdout")
		return "", nil
	case "call", "call-uncaused":
		conn, err := sdk.HostConn(ctx)
		if err != nil {
			return "", err
		}
		if verb == "call-uncaused" {
			ctx = context.Background()
		}
		return invoke(ctx, conn, arg, "")
	}
	return "", errors.New("unknown request")
}

// beHost starts a plugin and its child, prints their ids and waits to be killed.
func beHost(id string) {
	m, _ := sdk.ParseManifest(toyManifest(id))
	self, _ := os.Executable()
	p, err := kernel.New(kernel.Config{}).Start(context.Background(), kernel.Plugin{Manifest: m, Path: self, Grants: sdk.Permissions{Programs: []string{"sleep", self}}})
	if err != nil {
		panic(err)
	}
	child, err := invoke(context.Background(), p, "toy.Toy", "spawn")
	if err != nil {
		panic(err)
	}
	fmt.Println(p.PID(), child)
	time.Sleep(time.Minute)
}

func newKernel(t *testing.T, config kernel.Config) *kernel.Kernel {
	k := kernel.New(config)
	t.Cleanup(func() {
		if err := k.Close(); err != nil {
			t.Error(err)
		}
	})
	return k
}

func acquire(t *testing.T, k *kernel.Kernel, p kernel.Plugin) *kernel.Process {
	t.Helper()
	process, err := k.Acquire(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	return process
}

func ask(t *testing.T, p *kernel.Process, request string) string {
	t.Helper()
	reply, err := invoke(t.Context(), p, "toy.Toy", request)
	if err != nil {
		t.Fatalf("%.20s: %v", request, err)
	}
	return reply
}
