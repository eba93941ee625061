package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/host/internal/registry/publish"
	"github.com/tenon/tenon/host/internal/registry/release"
)

// authorCommands returns the publisher's commands, which need no project.
func (a *app) authorCommands() []*cobra.Command {
	return []*cobra.Command{
		a.pluginTestCommand(),
		a.pluginNewCommand(), a.pluginKeygenCommand(), a.pluginPackageCommand(), a.pluginPublishCommand(), a.pluginYankCommand(), a.pluginRotateKeyCommand(),
	}
}

// requireFlags is cobra's MarkFlagRequired with a usage line, and it refuses
// the empty value of an unset shell variable too.
func requireFlags(names ...string) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		for _, name := range names {
			if strings.TrimSpace(cmd.Flag(name).Value.String()) == "" {
				return fmt.Errorf("--%s is required; usage: %s", name, cmd.UseLine())
			}
		}
		return nil
	}
}

func loadSecretKey(path string) (*release.SecretKey, error) {
	return publish.LoadKey(path, os.Getenv(release.PasswordVariable))
}
