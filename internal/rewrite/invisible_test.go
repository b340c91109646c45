package rewrite

import (
	"strings"
	"testing"
)

func TestAResolutionKeepsTheCharactersThatWereSpeltOut(t *testing.T) {
	t.Parallel()
	o, m := newOrigin(t), replying(resolved("soft<U+00AD>ly, and <U+200B>\n"))
	got := rebase(t, o, m, o.pair(files{"f": "old\n"}, files{"f": "soft\u00ADly\n"}, files{"f": "and <U+200B>\n"}))
	if !strings.Contains(m.asked[0].User, "soft<U+00AD>ly") {
		t.Errorf("the model was shown %q", m.asked[0].User)
	}
	if content := o.git("show", got.Head+":f"); content != "soft\u00ADly, and <U+200B>\n" {
		t.Errorf("the file holds %q", content)
	}
}

func TestACharacterBesideItsOwnSpellingIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	pair := o.pair(files{"f": "old\n"}, files{"f": "a\u200B\n"}, files{"f": "b<U+200B>\n"})
	_, err := Rebase(t.Context(), o.repo(), replying(resolved("a<U+200B>\n")), RebaseJob{Pair: pair, At: at})
	wantImpossible(t, err, "invisible character")
}

func TestASplitKnowsAFileByItsSpeltName(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	job := SplitJob{Pair: o.pair(files{"a": "a\n"}, files{"b": "b\n"}, files{"c\u3164": "c\n", "d": "d\n"}), At: at}
	parts, err := PlanSplit(t.Context(), o.repo(), replying(plan(part("c<U+3164>"), part("d"))), job)
	check(t, err)
	if got := parts[0].Files[0]; got != "c\u3164" {
		t.Errorf("the first part has %q", got)
	}
}
