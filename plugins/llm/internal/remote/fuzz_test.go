package remote

import (
	"testing"
)

func FuzzReport(f *testing.F) {
	f.Add([]byte(`{"error": {"code": 429, "type": "rate_limit", "message": "m", "metadata": {"raw": "{}"}}}`))
	f.Add([]byte(`{"error": "m"}`))
	f.Fuzz(func(_ *testing.T, body []byte) { parseReport(body) })
}
