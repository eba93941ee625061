package catalog

import (
	"cmp"
	"os"
	"path/filepath"
)

// A home is where per-user state lives. A folder is empty where the user has
// no home.
type home struct {
	cache string // can be rebuilt at no cost but time
}

func findHome(dir string) home {
	if dir = cmp.Or(dir, os.Getenv("TENON_HOME")); dir != "" {
		if abs, err := filepath.Abs(dir); err == nil {
			dir = abs
		}
		return home{cache: filepath.Join(dir, "cache")}
	}
	var h home
	if cache, err := os.UserCacheDir(); err == nil {
		h.cache = filepath.Join(cache, "tenon")
	}
	return h
}
