package cli_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tenon/tenon/internal/testenv"
)

// TestScaffoldScripts runs the scenarios in testdata/scaffolds, which need Go's
// caches, and a chat-completions server at $VENDOR.
func TestScaffoldScripts(t *testing.T) {
	goEnv := map[string]string{}
	output, err := exec.Command(testenv.Program(t, "go"), "env", "-json", "GOCACHE", "GOMODCACHE", "GOPATH", "GOFLAGS", "GOTOOLCHAIN", "CGO_ENABLED").Output()
	if err != nil || json.Unmarshal(output, &goEnv) != nil {
		t.Fatalf("go env: %v\n%s", err, output)
	}
	runScripts(t, "scaffolds", func(env *testscript.Env) {
		for name, value := range goEnv {
			env.Setenv(name, value)
		}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer letmein" {
				http.Error(w, "who are you?", http.StatusUnauthorized)
				return
			}
			_, _ = io.WriteString(w, `{"choices": [{"message": {"content": "Hello yourself"}, "finish_reason": "stop"}]}`)
		}))
		env.Defer(server.Close)
		env.Setenv("VENDOR", server.URL)
	})
}
