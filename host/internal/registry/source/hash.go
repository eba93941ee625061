package source

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"

	"github.com/tenon/tenon/host/internal/registry/release"
)

var errArchiveDiffers = errors.New("the archive does not match its SHA-256 in release.json")

// CheckArchiveFile checks that a file is the archive that a release describes.
func CheckArchiveFile(path string, want release.Artifact) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return copyArchive(io.Discard, file, want)
}

func copyArchive(w io.Writer, archive io.Reader, want release.Artifact) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(archive, want.Size+1))
	if err == nil && (size != want.Size || hex.EncodeToString(hash.Sum(nil)) != want.Archive) {
		return errArchiveDiffers
	}
	return err
}
