package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// arguments checks the number of a command's arguments, and shows its usage if it is wrong.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print the result as JSON")
}

// modelFlags adds what every command that uses a model takes.
func (a *app) modelFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&a.models.Default, "model", "m", "", "the `MODEL`: VENDOR:NAME or an alias (default: $TENON_MODEL, or models.default in tenon.yaml)")
	flags.StringVar(&a.models.Record, "record", "", "save every model call in `DIR` (or set TENON_RECORD)")
	flags.StringVar(&a.models.Replay, "replay", "", "answer model calls from `DIR`, without a vendor (or set TENON_REPLAY)")
	flags.BoolVar(&a.models.StoreText, "store-text", false, "keep prompts and replies in the ledger")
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
