package cli_test

import (
	"os"
	"strings"
	"testing"
)

func TestConformanceGrantsAPath(t *testing.T) {
	c := newCell(t, os.Getuid())
	args := []string{"plugin", "test", "./tenon-eval", "--plugin", "eval/prober", "--set", "try=read " + c.path("secret")}
	if output, _ := c.tenon("sandbox: required", args...); !strings.Contains(output, "FAIL  good skill") {
		t.Errorf("without --read:\n%s", output)
	}
	if output, _ := c.tenon("sandbox: required", append(args, "--read", "secret")...); !strings.Contains(output, "PASS  good skill") {
		t.Errorf("with --read:\n%s", output)
	}
}
