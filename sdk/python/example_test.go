package python_test

import (
	"fmt"
	"io/fs"

	"github.com/tenon/tenon/sdk/python"
)

// os.CopyFS writes these out as a project that pip can install.
func Example() {
	fmt.Println(fs.Glob(python.Source(), "*"))
	// Output: [pyproject.toml src] <nil>
}
