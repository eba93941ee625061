package release

// A Rotation hands trust from one signing key to the next.
type Rotation struct {
	// From and To are minisign public keys, in their one-line form.
	From string `json:"from"`
	To   string `json:"to"`
	// Signature is From's, over the plugin's name and both keys.
	Signature string `json:"signature"`
}
