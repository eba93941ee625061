package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"
)

// The input is the tar stream, since few changes to a compressed one are valid.
func FuzzUnpack(f *testing.F) {
	var seed bytes.Buffer
	w := tar.NewWriter(&seed)
	for _, name := range []string{"README", "plugin"} {
		_ = w.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeReg})
	}
	_ = w.Close()
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, stream []byte) {
		var archive bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
		_, _ = zipped.Write(stream)
		_ = zipped.Close()
		want := Artifact{Archive: hexHash(archive.Bytes()), Size: int64(archive.Len()), Executable: hexHash(nil)}
		parent := t.TempDir()
		err := Unpack(t.Context(), &archive, "linux/amd64", want, filepath.Join(parent, "files"))
		if left, _ := os.ReadDir(parent); len(left) > 1 || (len(left) == 1) != (err == nil) {
			t.Errorf("after %v, there is %v", err, left)
		}
	})
}
