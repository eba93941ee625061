package gate

import (
	"crypto/sha256"
	"testing"
)

func FuzzModel(f *testing.F) {
	f.Add([]byte(`{"stages":[{"size":2,"temperature":1}],"vocabulary_size":1}` + "\nabc"))
	f.Fuzz(func(t *testing.T, body []byte) {
		data := append([]byte(modelMagic+"1\n"), body...)
		sum := sha256.Sum256(data)
		m, err := decodeModel(append(data, sum[:]...))
		if err != nil {
			return
		}
		again, err := m.encode()
		if err == nil {
			_, err = decodeModel(again)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
