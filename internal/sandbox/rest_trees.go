package sandbox

import (
	"maps"
	"net/http"
	"slices"
)

// getTree knows only the recursive form, and leaves the folders out.
func (c *call) getTree() reply {
	if c.repo.store.commit(c.arg) == nil || c.param("recursive") == "" {
		return notFound()
	}
	paths := slices.Sorted(maps.Keys(c.repo.store.files(c.arg)))
	return answer(http.StatusOK, fields{"tree": each(paths, func(path string) fields {
		return fields{"path": path, "type": "blob"}
	})})
}
