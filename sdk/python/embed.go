// Package python holds the source of the Python SDK, which is on no package
// index, so that "tenon plugin new" can copy it. Go plugins have no use for it.
package python

import (
	"embed"
	"io/fs"
)

// Source returns the project, without its tests. Its files may change in any release.
func Source() fs.FS { return source }

//go:embed pyproject.toml src/tenon_sdk/py.typed src/tenon_sdk/*.py src/tenon_sdk/*/*.py src/tenon_sdk/*/*.pyi
var source embed.FS
