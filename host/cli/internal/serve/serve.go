// Package serve offers a project's jobs to agents, over MCP and plain HTTP.
package serve

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/host"
	"github.com/tenon/tenon/host/internal/parts"
	"github.com/tenon/tenon/host/internal/project"
	"github.com/tenon/tenon/host/internal/registry/lock"
	"github.com/tenon/tenon/internal/paths"
)

// Config configures a Server.
type Config struct {
	// Host's Dir is anywhere in the project, and its Warn must be set.
	Host    host.Options
	Version string
	// Workers is how many requests of one job run at once, and Queue how many more may wait.
	Workers, Queue int
}

// A Server serves one project.
type Server struct {
	config Config
	// root is the real path of the project's folder.
	root  string
	mcp   *mcp.Server
	lanes map[job]*lane

	mu      sync.Mutex
	current *generation
	// stamp is that of the project's files when they were last read.
	stamp    string
	retiring sync.WaitGroup
}

// A generation is a host on one version of the project file and the lock.
type generation struct {
	*host.Host
	parts parts.Parts
	gates map[string]string
	users sync.WaitGroup
}

// New opens the project. Without a project file, the project is Dir itself.
func New(config Config) (*Server, error) {
	found, err := project.Find(config.Host.Dir)
	if err != nil {
		return nil, err
	} else if found != nil {
		config.Host.Dir = found.Dir
	} else if config.Host.Dir, err = filepath.Abs(config.Host.Dir); err != nil {
		return nil, err
	}
	config.Host.Resident = true
	s := &Server{config: config, root: paths.Real(config.Host.Dir), lanes: map[job]*lane{}}
	for _, j := range []job{evaluating, deciding, compiling, running} {
		s.lanes[j] = newLane(config.Workers, config.Queue)
	}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "tenon", Version: config.Version}, &mcp.ServerOptions{
		Instructions: "Every path is relative to the project's folder, and must stay inside it.",
	})
	s.addTools()
	// A gate that was added must be a tool by the time that one is listed or called.
	s.mcp.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" || method == "tools/call" {
				s.acquire().users.Done()
			}
			return next(ctx, method, req)
		}
	})
	s.stamp = s.readStamp()
	return s, s.reload()
}

func (s *Server) readStamp() (stamp string) {
	for _, name := range []string{project.FileName, lock.FileName} {
		if info, err := os.Stat(filepath.Join(s.root, name)); err == nil {
			stamp += fmt.Sprint(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

// reload starts a new generation. The old one ends when its last request does.
func (s *Server) reload() error {
	h, err := host.Open(s.config.Host)
	if err != nil {
		return err
	}
	next, old := &generation{Host: h, parts: parts.Of(h)}, s.current
	if p := next.parts.Catalog.Project; p != nil {
		next.gates = p.Gates
	}
	s.current = next
	if s.syncGates(old, next); old != nil {
		s.retiring.Go(func() { s.retire(old) })
	}
	return nil
}

func (s *Server) retire(g *generation) {
	g.users.Wait()
	if err := g.Close(); err != nil {
		s.config.Host.Warn(err.Error())
	}
}

// acquire returns the generation for the project as it now is, or the last that
// could be read. The caller must call its users.Done.
func (s *Server) acquire() *generation {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stamp := s.readStamp(); stamp != s.stamp && s.stamp != closed {
		s.stamp = stamp
		if err := s.reload(); err != nil {
			s.config.Host.Warn(fmt.Sprintf("%v; until that is mended, the project is served as it was", err))
		}
	}
	s.current.users.Add(1)
	return s.current
}

// closed is the stamp of a server that starts no more generations.
const closed = "closed"

// Close stops the plugins, which fails any request that is still running.
func (s *Server) Close() error {
	s.mu.Lock()
	s.stamp = closed
	last := s.current
	s.mu.Unlock()
	defer s.retiring.Wait()
	return last.Close()
}

// Stdio serves MCP on standard input and output, until the input ends.
func (s *Server) Stdio(ctx context.Context) error {
	if err := s.mcp.Run(ctx, &mcp.StdioTransport{}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// inside returns the file that a request's path stands for.
func (s *Server) inside(path string) (string, error) {
	full := filepath.FromSlash(path)
	if !filepath.IsAbs(full) {
		full = filepath.Join(s.root, full)
	}
	if !paths.Within(paths.Real(full), s.root) {
		return "", &failure{outside, fmt.Sprintf("%s is outside the project", path)}
	}
	return filepath.Clean(full), nil
}

// relative is the inverse of inside.
func (s *Server) relative(path string) string {
	if relative, err := filepath.Rel(s.root, path); err == nil {
		return filepath.ToSlash(relative)
	}
	return path
}
