package kernel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/kernel/sandbox"
)

// command returns how to run a program with the plugin's grants.
func (k *Kernel) command(p Plugin, dir string, args ...string) command {
	grants := p.Grants
	if grants.Input {
		grants.Read = slices.Concat(grants.Read, p.Input)
	}
	variables := grants.Env
	if len(grants.Ports) > 0 {
		variables = slices.Concat(variables, sandbox.NetworkVariables())
	}
	env := environ(variables, dir)
	for name, value := range p.Variables {
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		env = append(env, name+"="+value)
	}
	policy := sandbox.Policy{Mode: k.config.Sandbox, Executable: p.Path, PrivateDir: dir, Grants: grants}
	if i := p.Interpreter; i != nil {
		policy.Executable, policy.Libraries, args = i.Path, i.Needs, slices.Concat(i.Args, args)
	}
	return command{path: policy.Executable, args: args, env: env, dir: dir, policy: policy}
}

// Explain adds to a plugin's error message, if the sandbox seems to have caused
// it, the permission that is missing.
func (p *Process) Explain(message string) string {
	policy := p.kernel.command(p.plugin, p.dir).policy
	missing, ok := policy.Missing(message)
	if !ok || p.plugin.Attach != nil {
		return message
	}
	cause := "the plugin lacks a permission"
	if strings.HasPrefix(missing, "memory_mb") {
		cause = fmt.Sprintf("the plugin reached its memory limit of %d MB", policy.MemoryMB())
	}
	if !p.plugin.Grants.Input && len(p.plugin.Input) > 0 {
		policy.Grants.Read = slices.Concat(policy.Grants.Read, p.plugin.Input)
		if withInput, _ := policy.Missing(message); withInput != missing {
			return fmt.Sprintf("%s; %s: its plugin.yaml must say  permissions: {input: true}", message, cause)
		}
	}
	return fmt.Sprintf("%s; %s; to allow it, add this under plugins.%s in tenon.yaml, and to any ceiling:  grant: {%s}",
		message, cause, p.plugin.Manifest.Name(), missing)
}
