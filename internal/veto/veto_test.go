package veto_test

import (
	"strings"
	"testing"

	"felipe/internal/veto"
)

// One comment a line, with ¶ for a line break. These were written for this test, and labelled by a model.
const refusals = `
Do not merge
DO NOT MERGE!!!
**Do not merge**
:warning: DO NOT MERGE :warning:
🚫 do not merge 🚫
do-not-merge
DO_NOT_MERGE
[DO NOT MERGE]
# Do not merge
` + "`do not merge`" + `
<b>Do not merge</b>
DNM
DNM until the migration has run
Don't merge until legal agrees.
Don’t merge yet
dont merge this pls
pls dont merge
donot merge
Do **not** merge this.
Do NOT merge this PR before Thursday's release
Please do not merge this yet.
please do not merge this while the audit runs
It reads well, but do not merge it before the release.
The code is fine. Don't merge until legal agrees.
LGTM but don't merge yet
LGTM, don't merge though
Approving, but please don't merge until #412 is in
Looks good (don't merge before Monday)
Nice work - don't land it today
Thanks!¶¶Don't merge¶I want to test it on staging
I have read it and it is fine but please do not¶merge it until the customer has answered.
Do not merge I am still testing
don't merge, still testing
Don't merge this one
Don't merge these changes without asking me
Don't merge #123 yet
Don't merge this into main
Don't merge to ` + "`main`" + ` yet
Don't merge it in yet
Don't merge on a Friday
Don't merge this week
Do not merge as is
Do not merge in its current state
Do not auto-merge this
Don't automerge
Do not approve or merge this
Do not merge or deploy
Don't ship this yet
@felipe don't merge this
Never merge this.
Nobody merge this until I am back
Let's not merge this for now
lets not merge until after the demo
I'd rather not merge this right now
I would prefer not to merge it before the audit
Can we not merge this yet?
Could you please not merge this?
We shouldn't merge this.
We should probably not merge this until 2.0
we must not merge this before the embargo ends
We can't merge this until the contract is signed
Can't merge until the vendor replies
I wouldn't merge this
We won't merge this
I don't think we should merge this
I don't think this should be merged
I don't want to merge this yet
I don't want this merged before the launch
I'm not comfortable merging this
Don't let this merge
Not merging this until we have numbers
We're not merging this
No merge please
No merging during the freeze
Avoid merging this until Tuesday
Please refrain from merging
I'm against merging this
Stop the merge
Blocking merge until the RFC is settled
This should not be merged.
This shouldn't be merged yet
This PR must not be merged before the release
Should not be merged until the backend is deployed
Not to be merged
This is not meant to be merged
This can't be merged until the API is live
This shouldn't land before 3.2
It can't go in before the freeze ends
Not ready to merge
not ready for merge yet
This isn't ready to be merged
Not for merge, just to run CI
Not safe to merge
It's too early to merge this
This is not ready.
This is still a WIP
Leave this unmerged
Keep this open until the review meeting
Hold off
Please hold off on this one while the audit runs
Let's hold off on merging
hold off merging this until I've checked
Can we hold off until Monday?
Holding off for now
I think we should hold off on merging this
Please wait to merge
Wait with merging please
Hold this PR
Please hold this until the release is cut
hold until the launch
Hold the merge
Let's park this for now
Parking this until Q3
On hold
On hold until legal replies
Putting this on hold
This PR is on hold for now
Blocked on the upstream release
This is blocked by https://github.com/acme/app/issues/7
This has to wait until after the release
Hold
Hold please
Wait!
Stop.
Wait, not this one
Not yet.
NACK
Wait for my review before merging
Please wait for QA before merging this
Check with me before you merge
Ping me before merging
Let me test it before we merge
I want to look at this before it is merged
This needs legal sign-off before merge
Needs approval from security before merging
I'll merge this myself
Leave the merge to me
Only merge after the announcement
Merge only once legal agrees
Merge this after #88
Let's merge tomorrow
This should only be merged after the database is migrated
To be merged after the release
`

const others = `
👍
:+1:
LGTM
Looks good.
Ship it!
Thanks for picking this up.
Please merge the two loops into one.
Don't merge the two loops, they differ in their bounds.
Do not merge these two functions.
Don't merge this helper with the other one
Don't merge it with the default config
Don't merge this into the parent struct
Do not merge user input into the defaults
don't merge configs here
Don't merge ` + "`opts`" + ` and ` + "`defaults`" + `
Never merge maps in place
We shouldn't merge the results before sorting
These two cases should not be merged
The headers should not be merged
The lists can't be merged until they are sorted
The function does not merge it
It doesn't merge cleanly, please rebase
This can't be merged, it has conflicts
Avoid merging the arrays twice
Don't merge main into this branch, rebase instead
No merge commits please
No merge conflicts now
There are merge conflicts
Don't forget to merge
Don't hesitate to merge
I see no reason not to merge this
Any reason we should not merge?
Why not merge this?
Why don't we merge this?
If we don't merge this today, the release slips
Nothing blocking the merge
No need to wait before merging
No need to hold off
Don't wait for me before merging
This is no longer on hold
Ready to merge
Safe to merge
OK to merge
Good to merge once CI is green
Merge when ready
Merge once the tests pass
Feel free to merge after fixing the nit
Please fix the tests before merging
Add a changelog entry before merge
Remove the ` + "`do-not-merge`" + ` label
I removed the do not merge label
The banner should read "Do not merge"
~~Do not merge~~ Good to go now
Hold the lock while you write
Hold this mutex until the write is done
Hold on to the reference
We hold it in memory
The call is put on hold by the switch
Wait for the goroutine to finish
Wait, why is this a pointer?
Stop the timer in a defer
This blocks the event loop
The thread is blocked on the channel
This is not ready for unicode input
The server is not ready yet when the test starts
Not yet covered by a test
Don't ship the source maps
Don't land on the login page after a refresh
Do not remove this
The count is off by one.
Hm, is this the right place for it?
That was last week. Is the name right?
Use merge sort here
Merge this with the block above
`

func TestIn(t *testing.T) {
	for table, want := range map[string]bool{refusals: true, others: false} {
		for line := range strings.Lines(strings.TrimSpace(table)) {
			for _, lineEnd := range []string{"\n", "\r\n"} {
				if words := strings.ReplaceAll(strings.TrimSpace(line), "¶", lineEnd); veto.In(words) != want {
					t.Errorf("In(%q) = %v", words, !want)
					break
				}
			}
		}
	}
}
