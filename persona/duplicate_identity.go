package persona

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// identity tells whether two changes are the same patch. That closes a pull request with no model,
// so its digests are cryptographic and every doubt means no. The zero value is the same as nothing.
type identity struct {
	known  bool
	digest digest      // every file's patch, less what a moved base alters
	places []placement // one for each file, in order of path
}

type digest = [sha256.Size]byte

// placement says where in which version of a file a patch applies.
type placement struct {
	oldBlob, ranges digest
}

func newIdentity(files []FileChange) identity {
	files = slices.SortedFunc(slices.Values(files), func(a, b FileChange) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Patch, b.Patch))
	})
	id := identity{known: len(files) > 0}
	var all []byte
	for _, f := range files {
		content, place, ok := canonical(f)
		if !ok {
			return identity{}
		}
		all = append(all, content[:]...)
		id.places = append(id.places, place)
	}
	id.digest = sha256.Sum256(all)
	return id
}

// canonical digests a file's patch, with its context lines and the headings of its hunks, apart from its placement.
func canonical(f FileChange) (content digest, place placement, ok bool) {
	kept := fmt.Appendf(make([]byte, 0, len(f.Patch)), "%q %q\n", f.Path, cmp.Or(f.OldPath, f.Path))
	var blobs string
	var ranges []byte
	for line := range strings.Lines(f.Patch) {
		// Every line of a hunk starts with a sign or a space, so content is never taken for one of these.
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "@@ "):
			numbers, heading, _ := strings.Cut(line, " @@")
			ranges = append(ranges, numbers...)
			line, ok = "@@"+heading, true
		case strings.HasPrefix(line, "index "):
			var mode string
			blobs, mode, _ = strings.Cut(strings.TrimPrefix(line, "index "), " ")
			line = "index " + mode
		case strings.HasPrefix(line, "similarity index "):
			continue
		case strings.HasPrefix(line, "Binary files "):
			if blobs == "" {
				return content, place, false
			}
			line, ok = line+blobs, true
		case strings.HasPrefix(line, "rename to "), strings.HasPrefix(line, "new mode "):
			ok = true
		}
		kept = append(append(kept, line...), '\n')
	}
	if len(ranges) == 0 && blobs != "" {
		// With no hunks, as for an empty file, the blob ids are all that tells of the content.
		kept, ok = append(kept, blobs...), true
	}
	oldBlob, _, _ := strings.Cut(blobs, "..")
	return sha256.Sum256(kept), placement{sha256.Sum256([]byte(oldBlob)), sha256.Sum256(ranges)}, ok
}

func (a identity) same(b identity) bool {
	// Line numbers may differ only where the file did. In one version of a file, other numbers
	// are another place, however alike the lines around it.
	return a.known && b.known && a.digest == b.digest &&
		slices.EqualFunc(a.places, b.places, func(p, q placement) bool {
			return p.oldBlob != q.oldBlob || p.ranges == q.ranges
		})
}
