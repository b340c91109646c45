package git

import (
	"fmt"
	"strconv"
	"strings"
)

// parseDiff reads the three parts of git's output, which list the files in one order: raw records,
// line counts and patches.
func parseDiff(out string, cut bool) ([]File, error) {
	rest := fields(out)
	files, err := parseRaw(&rest)
	if err != nil {
		return nil, err
	}
	for i := range files {
		f := &files[i]
		counts := strings.SplitN(rest.next(), "\t", 3)
		if len(counts) == 3 && f.Status == Renamed {
			_, counts[2] = rest.next(), rest.next()
		}
		if len(counts) != 3 || counts[2] != f.Path {
			return nil, fmt.Errorf("git diff-tree: no line counts for %q", f.Path)
		}
		f.Binary = counts[0] == "-"
		f.Added, _ = strconv.Atoi(counts[0]) // a dash counts as none
		f.Deleted, _ = strconv.Atoi(counts[1])
	}
	// Every line of a file's content has a prefix, so none can pass for the start of a patch.
	patches := strings.TrimPrefix(string(rest), "\x00")
	for i := range files {
		sections, end := 1, 0
		if files[i].Status == TypeChanged {
			sections = 2 // a removal and an addition
		}
		for range sections {
			next := strings.Index(patches[end:], "\ndiff --git ")
			switch {
			case next >= 0:
				end += next + 1
			case cut:
				return files, nil
			default:
				end = len(patches)
			}
		}
		files[i].Patch = patches[:end]
		patches = patches[end:]
	}
	return files, nil
}

// parseRaw reads records such as ":100644 100644 ID ID M", each followed by its one or two names.
func parseRaw(out *fields) (files []File, err error) {
	for out.startsWith(":") {
		record := strings.Clone(out.next()) // so that a File keeps no large output alive
		words := strings.Fields(record[1:])
		if len(words) != 5 || statuses[words[4][0]] == "" {
			return nil, fmt.Errorf("git diff-tree: unexpected record %q", record)
		}
		f := File{Status: statuses[words[4][0]], Path: strings.Clone(out.next())}
		if f.Status == Renamed {
			f.OldPath = f.Path
			f.Path = strings.Clone(out.next())
		}
		if f.Status != Added {
			f.OldMode, f.OldID = Mode(words[0]), words[2]
		}
		if f.Status != Deleted {
			f.NewMode, f.NewID = Mode(words[1]), words[3]
		}
		files = append(files, f)
	}
	return files, nil
}
