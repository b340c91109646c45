name: <<JOB>>

# pull_request_target runs the workflow as the default branch has it, so a pull request cannot rewrite its own review.
# It also holds secrets: never add a step that checks out or runs the pull request's code.
# In a public repository GitHub blocks it until an Actions policy allows both events for this file.
on:
  pull_request_target:
    types: [opened, synchronize, reopened, ready_for_review, edited, closed]
  merge_group:

permissions: {}

jobs:
  <<JOB>>:
    # Of the edits, only a new base changes the diff. On a closed pull request the job deletes its claims.
    if: ${{ !github.event.pull_request.draft && (github.event.action != 'edited' || github.event.changes.base) }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency: <<JOB>>-${{ github.event.pull_request.number || github.sha }}
    permissions:
      contents: write # claims are refs
      pull-requests: write
      statuses: write
      checks: read
      actions: read
    defaults:
      run:
        shell: bash
    steps:
      - name: Get felipe
        if: ${{ github.event_name != 'merge_group' }}
        working-directory: ${{ runner.temp }}
        env:
          SOURCE: ${{ vars.FELIPE_GATE_SOURCE || '<<SOURCE>>' }}
          GH_TOKEN: ${{ secrets.FELIPE_SOURCE_TOKEN || github.token }}
        run: |
          export GH_HOST="${GITHUB_SERVER_URL#*://}" GH_ENTERPRISE_TOKEN="$GH_TOKEN"
          case "$SOURCE" in
            https://*'#sha256='*)
              curl --fail --silent --show-error --location --retry 3 --output felipe_.tar.gz "${SOURCE%%#*}"
              echo "${SOURCE##*=}  felipe_.tar.gz" >SHA256SUMS
              ;;
            [!/]*/*@*)
              gh release download --repo "${SOURCE%%@*}" --pattern 'felipe_*_linux_amd64.tar.gz' --pattern SHA256SUMS -- "${SOURCE#*@}"
              ;;
            *)
              echo "::error::Set the repository variable FELIPE_GATE_SOURCE to OWNER/NAME@TAG, or to an archive's https URL with #sha256=SUM"
              exit 2
              ;;
          esac
          sha256sum --check --ignore-missing SHA256SUMS
          mkdir -p felipe
          tar -xzf felipe_*.tar.gz -C felipe --strip-components 1
      - name: Review
        if: ${{ github.event_name != 'merge_group' }}
        env:
          PR: ${{ github.event.pull_request.number }}
          AGAIN: ${{ github.run_attempt != '1' }}
          GH_TOKEN: ${{ github.token }}
          FELIPE_LLM_BASE_URL: ${{ vars.FELIPE_LLM_BASE_URL }}
          FELIPE_LLM_MODEL: ${{ vars.FELIPE_LLM_MODEL }}
          FELIPE_LLM_API_KEY: ${{ secrets.FELIPE_LLM_API_KEY }}
          FELIPE_LLM_MAX_TOKENS: ${{ vars.FELIPE_LLM_MAX_TOKENS }}
          FELIPE_DIFF_BUDGET: ${{ vars.FELIPE_DIFF_BUDGET }}
          FELIPE_OPERATORS: ${{ vars.FELIPE_OPERATORS }}
          FELIPE_PROTECTED_PATHS: ${{ vars.FELIPE_PROTECTED_PATHS }}
          FELIPE_ALLOW_RISKS: ${{ vars.FELIPE_ALLOW_RISKS }}
          FELIPE_UNCOUNTED: ${{ vars.FELIPE_UNCOUNTED }}
        run: |
          export GH_HOST="${GITHUB_SERVER_URL#*://}" GH_ENTERPRISE_TOKEN="$GH_TOKEN"
          # A variable or secret that is not set arrives empty, and felipe refuses an empty setting.
          for name in "${!FELIPE_@}"; do
            [ -n "${!name}" ] || unset "$name"
          done
          "$RUNNER_TEMP/felipe/felipe" review "$PR" --repo "$GITHUB_REPOSITORY" --ci --again="$AGAIN"
      # A merge queue wants each required status again, on a commit of its own.
      - name: Carry the reviewers' approvals into the merge queue
        if: ${{ github.event_name == 'merge_group' }}
        env:
          GROUP_REF: ${{ github.event.merge_group.head_ref }}
          GROUP_SHA: ${{ github.event.merge_group.head_sha }}
          GH_TOKEN: ${{ github.token }}
        run: |
          export GH_HOST="${GITHUB_SERVER_URL#*://}" GH_ENTERPRISE_TOKEN="$GH_TOKEN"
          # The ref ends in /pr-NUMBER-SHA.
          pr=${GROUP_REF##*/pr-}
          head=$(gh api "repos/$GITHUB_REPOSITORY/pulls/${pr%%-*}" --jq .head.sha)
          gh api --paginate "repos/$GITHUB_REPOSITORY/commits/$head/status" --jq '.statuses[] | .state + " " + .context' |
            while read -r state context; do
              case "$state $context" in
                'success <<STATUS>>' | 'success <<ROOM>>'*)
                  gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$GROUP_SHA" \
                    -f state=success -f context="$context" -f description="Reviewed as $head"
                  ;;
              esac
            done
