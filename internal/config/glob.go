package config

// RepoGlob reads one item as FELIPE_REPOS takes it, and reports whether it is one.
func RepoGlob(item string) (string, bool) { return repoGlob(item) }
