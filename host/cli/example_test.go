package cli_test

import (
	"fmt"
	"os"

	"github.com/tenon/tenon/host/cli"
)

// A program's main passes the code to os.Exit.
func ExampleMain() {
	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = []string{"tenon", "no-such-command"}
	fmt.Println(cli.Main())
	// Output: 2
}
