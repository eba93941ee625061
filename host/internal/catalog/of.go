package catalog

// Of returns the catalog inside a *host.Host. Package host sets it, so that the
// commands that manage plugins need nothing exported for them.
var Of func(host any) *Catalog
