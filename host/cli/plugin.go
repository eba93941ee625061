package cli

import "github.com/spf13/cobra"

func (a *app) pluginCommand() *cobra.Command {
	return group("plugin", "Inspect plugins", a.pluginListCommand(), a.pluginInfoCommand())
}
