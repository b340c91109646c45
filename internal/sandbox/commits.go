package sandbox

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Address is an account's no-reply address.
func Address(login string) string {
	return fmt.Sprintf("%d+%s@users.noreply.%s", accountID(login), login, Host)
}

func accountID(login string) uint32 { return crc32.ChecksumIEEE([]byte(login)) }

func (c *call) getUser() reply {
	return answer(http.StatusOK, fields{"login": c.arg, "id": accountID(c.arg)})
}

// putSigned makes a commit as GitHub's own key signs it.
func (st *store) putSigned(treeID, message string, a act, parents ...string) string {
	sha := st.putCommit(treeID, message, a, parents...)
	st.commit(sha).signed = true
	return sha
}

func (it *item) commits() []string {
	_, own := it.repo.store.since(it.baseTip(), it.pr.head)
	return own
}

func (it *item) hasUnsigned() bool {
	return slices.ContainsFunc(it.commits(), func(id string) bool { return !it.repo.store.commit(id).signed })
}

func (c *call) listedCommit(sha string) fields {
	found := c.repo.store.commit(sha)
	account := func(person string) fields {
		name, _, _ := strings.Cut(person, " <")
		return fields{"login": name}
	}
	return fields{
		"sha":       sha,
		"author":    account(found.people[0]),
		"committer": account(found.people[1]),
		"commit": fields{
			"message":      strings.TrimRight(found.message, "\n"),
			"verification": fields{"verified": found.signed},
		},
	}
}

func (c *call) listPullCommits() reply { return page(c, c.item.commits(), c.listedCommit) }

func (c *call) compare() reply {
	st := c.repo.store
	base, head, _ := strings.Cut(c.arg, "...")
	if st.commit(base) == nil || st.commit(head) == nil {
		return notFound()
	}
	common, ahead := st.since(base, head)
	_, behind := st.since(head, base)
	out := fields{"ahead_by": len(ahead), "behind_by": len(behind), "merge_base_commit": fields{"sha": common}}
	if c.param("page") == "1" {
		paths := changedPaths(st.files(common), st.files(head))
		out["files"] = each(paths, func(path string) fields { return fields{"filename": path} })
	}
	return answer(http.StatusOK, out)
}

func (c *call) mergeBranch(in struct {
	Base, Head string
	Message    string `json:"commit_message"`
}) reply {
	st, tip := c.repo.store, c.repo.refs[heads+in.Base]
	if tip == "" || st.commit(in.Head) == nil {
		return notFound()
	}
	fork, added := st.since(tip, in.Head)
	if len(added) == 0 {
		return reply{status: http.StatusNoContent, header: http.Header{}}
	}
	merged := st.merge(fork, tip, in.Head)
	if merged == "" {
		return refuse(http.StatusConflict, "Merge conflict")
	}
	sha := st.putSigned(merged, in.Message, c.act(), tip, in.Head)
	if why := c.moveRef(heads+in.Base, tip, sha); why != "" {
		return refuse(http.StatusConflict, why)
	}
	return answer(http.StatusCreated, c.listedCommit(sha))
}

// commitOnBranch gives every file that it writes the plain mode.
func (q *query) commitOnBranch() fields {
	const field = "createCommitOnBranch"
	refused := func(kind, why string) fields { return fields{field: q.fail(kind, why, field)} }
	q.repo = q.visible(q.text("repo"))
	if q.repo == nil {
		return fields{field: q.noRepo(q.text("repo"), field)}
	}
	st, ref, tip := q.repo.store, heads+q.text("branch"), q.text("head")
	if q.repo.refs[ref] != tip {
		return refused("STALE_DATA", `Expected branch to point to "`+tip+`" but it did not.`)
	}
	var changes struct {
		Additions, Deletions []struct {
			Path     string
			Contents []byte
		}
	}
	if err := json.Unmarshal(must(json.Marshal(q.Variables["changes"])), &changes); err != nil {
		return refused("UNPROCESSABLE", err.Error())
	}
	files := maps.Clone(st.files(tip))
	for _, gone := range changes.Deletions {
		if _, exists := files[gone.Path]; !exists {
			return refused("UNPROCESSABLE", "A path was requested for deletion which does not exist")
		}
		delete(files, gone.Path)
	}
	for _, file := range changes.Additions {
		files[file.Path] = entry{"100644", st.put("blob", file.Contents)}
	}
	sha := st.putSigned(st.putTree(files), q.text("subject")+"\n\n"+q.text("body"), q.act(), tip)
	if why := q.moveRef(ref, tip, sha); why != "" {
		return refused("FORBIDDEN", why)
	}
	return fields{field: fields{"commit": fields{"oid": sha, "signature": fields{"isValid": true}}}}
}
