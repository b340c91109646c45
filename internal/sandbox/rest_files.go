package sandbox

import (
	"encoding/base64"
	"net/http"
)

func (c *call) getContents() reply {
	st, sha := c.repo.store, c.http.URL.Query().Get("ref")
	if st.commit(sha) == nil {
		return notFound()
	}
	file, exists := st.files(sha)[c.arg]
	if !exists {
		return notFound()
	}
	return answer(http.StatusOK, fields{"content": base64.StdEncoding.EncodeToString(st.get(file.id).data)})
}

// listCommits knows one question: which commit last changed a path. It follows first parents.
func (c *call) listCommits() reply {
	st, query := c.repo.store, c.http.URL.Query()
	path := query.Get("path")
	for sha := query.Get("sha"); st.commit(sha) != nil; sha = st.commit(sha).parents[0] {
		made, file := st.commit(sha), st.files(sha)[path]
		if len(made.parents) == 0 && file.id == "" {
			break
		}
		if len(made.parents) == 0 || st.files(made.parents[0])[path] != file {
			return answer(http.StatusOK, []fields{{"sha": sha, "commit": fields{"committer": fields{"date": made.at}}}})
		}
	}
	return answer(http.StatusOK, []fields{})
}
