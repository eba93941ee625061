package python

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/host/internal/registry/release"
	"github.com/tenon/tenon/internal/atomicfile"
	"github.com/tenon/tenon/internal/text"
)

// Install makes an environment for a bundle in the new folder dir, which may
// then be moved. It runs no code of the plugin or its dependencies.
func Install(ctx context.Context, bundleFile, dir string, offline bool) error {
	data, err := text.ReadFile(bundleFile, maxBundle)
	if err != nil {
		return err
	}
	b, err := parseBundle(data)
	if err != nil {
		return fmt.Errorf("its bundle is refused: %w; ask the author for a release made with `tenon plugin package`", err)
	}
	tool, err := findUV(ctx, offline)
	if err != nil {
		return err
	}
	env := environment{Entry: b.Entry}
	if env.Python, err = findInterpreter(ctx, tool, b.RequiresPython); err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	packages := filepath.Join(dir, packagesDir)
	if err := b.install(ctx, tool, env.Python.Executable, packages); err != nil {
		return err
	}
	// uv's own compiling would run the packages' .pth files. A file that does not
	// compile is the concern of whoever imports it, so the outcome is ignored.
	_, _ = run(ctx, "", env.Python.Executable, "-I", "-S", "-m", "compileall", "-qq", "-j0", "--invalidation-mode=unchecked-hash", packages)
	if err := ctx.Err(); err != nil {
		return err
	}
	if env.Stamp, err = digestTree(packages, everything, stampFile); err != nil {
		return err
	}
	if env.SHA256, err = digestTree(packages, everything, release.HashFile); err != nil {
		return err
	}
	if data, err = json.MarshalIndent(env, "", "  "); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, recordFile), data, 0o444)
}

func (b *bundle) install(ctx context.Context, tool uv, python, packages string) error {
	work := packages + "-wheels"
	if err := os.MkdirAll(work, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	var list strings.Builder
	for name, wheel := range b.wheels {
		path := filepath.Join(work, name)
		if err := os.WriteFile(path, wheel, 0o666); err != nil {
			return err
		}
		project, _, _ := strings.Cut(name, "-")
		location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
		fmt.Fprintf(&list, "%s @ %s --hash=sha256:%x\n", project, &location, sha256.Sum256(wheel))
	}
	for _, r := range b.Requirements {
		fmt.Fprintf(&list, "%s --hash=sha256:%s\n", strings.TrimSuffix(r.Pin+" ; "+r.Marker, " ; "), strings.Join(r.SHA256, " --hash=sha256:"))
	}
	requirements := filepath.Join(work, "requirements.txt")
	if err := os.WriteFile(requirements, []byte(list.String()), 0o666); err != nil {
		return err
	}
	// A link would share the files with uv's cache and with other environments.
	_, err := tool.run(ctx, "", "pip", "install", "--quiet", "--python", python, "--target", packages, "--requirements", requirements,
		"--require-hashes", "--no-deps", "--only-binary", ":all:", "--link-mode=copy", "--no-compile-bytecode")
	switch {
	case err == nil:
		return nil
	case tool.offline:
		return fmt.Errorf("offline, its dependencies must be in uv's cache, or in a folder that UV_FIND_LINKS names: %w", err)
	}
	return fmt.Errorf("its dependencies cannot be installed for %s; UV_PYTHON names another Python, and UV_DEFAULT_INDEX another index: %w", python, err)
}
