package catalog

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
)

// A home is where per-user state lives. Its folders are empty where the user
// has no home.
type home struct {
	cache string // can be rebuilt at no cost but time
	store string
}

var errNoHome = errors.New("there is no folder for installed plugins; set TENON_HOME or HOME")

func findHome(dir string) home {
	if dir = cmp.Or(dir, os.Getenv("TENON_HOME")); dir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return home{}
		}
		dir = filepath.Join(cache, "tenon")
	}
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return home{cache: filepath.Join(dir, "cache"), store: filepath.Join(dir, "store")}
}
