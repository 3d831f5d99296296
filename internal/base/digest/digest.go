// Package digest fingerprints inputs. Digests are stored with releases, so a
// change to this package makes every release look changed.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// Of returns 128 bits of the SHA-256 of the parts, in hexadecimal. Moving bytes
// from one part to the next changes it.
func Of[T ~string | ~[]byte](parts ...T) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		hash.Write([]byte(part))
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
