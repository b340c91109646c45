package claim

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"felipe/hitl"
)

// namespace holds version 1 of the format. Another version would get another folder.
const namespace = "refs/felipe/claims/v1/"

// A Key says what is claimed. Keys that differ in any part do not get in each other's way.
type Key struct {
	PR   hitl.Ref
	Name string // any text, in any letter case
	Head string // empty claims the PR whatever its head
}

var notInRef = regexp.MustCompile(`[^a-z0-9]+`)

// prefix is what the refs of all the key's generations start with.
func (k Key) prefix() string {
	name := strings.ToLower(k.Name)
	head := cmp.Or(notInRef.ReplaceAllString(k.Head, "_"), "any")
	// The hash tells names apart; the words are for whoever lists the refs.
	return fmt.Sprintf("%s%d/%.40s-%.6x/%s/",
		namespace, k.PR.Number, notInRef.ReplaceAllString(name, "_"), sha256.Sum256([]byte(name)), head)
}

// number reads the whole number that follows prefix in a ref's name. It is zero if there is none.
func number(ref, prefix string) int {
	segment, _, _ := strings.Cut(strings.TrimPrefix(ref, prefix), "/")
	if n, err := strconv.ParseInt(segment, 10, 32); err == nil && n > 0 {
		return int(n)
	}
	return 0
}

const subject = "felipe claim v1\n\n"

// A record is the message of a claim's commit.
type record struct {
	Holder   string `json:"holder"`
	Lease    string `json:"lease"` // random, so that no two holders ever make the same commit
	Released bool   `json:"released,omitempty"`
}

func (r record) message() string {
	encoded, _ := json.Marshal(r) // strings always encode
	return subject + string(encoded) + "\n"
}

// parseRecord reads a message that it does not understand as the claim of an unknown holder.
func parseRecord(message string) record {
	var r record
	if encoded, ok := strings.CutPrefix(message, subject); !ok || json.Unmarshal([]byte(encoded), &r) != nil {
		return record{Holder: "an unknown runner"}
	}
	return r
}
