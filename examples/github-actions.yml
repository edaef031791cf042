# Comments the plan on a pull request, and applies and prunes on merge. Copy it to .github/workflows/fleets.yml.
#
# It expects spec files in fleets/, spotkeeper in the repository's package-lock.json, and three repository variables:
#   AWS_REGION
#   PLAN_ROLE_ARN   trusts this repository's pull requests; may invoke only POST /*/*/plan, and GET /fleets,
#                   /instances and /status, none of which shows user data
#   APPLY_ROLE_ARN  trusts only the environment `production`; may invoke the whole API
# Both roles also need cloudformation:DescribeStacks on the stack `spotkeeper`. Limit that environment to main.
name: fleets

on:
  pull_request:
    paths: ["fleets/**"]
  push:
    branches: [main]
    paths: ["fleets/**"]

permissions:
  contents: read

env:
  # A member of this set that has no file in fleets/ is deleted. No other repository may use the name.
  FLEET_SET: production

jobs:
  plan:
    # A fork gets no OIDC token.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    # An older commit's plan must not overwrite a newer one's comment.
    concurrency:
      group: fleets-plan-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - id: plan
        run: npx --no spotkeeper plan fleets/ --set "$FLEET_SET" --prune --format markdown > "$RUNNER_TEMP/plan.md"
      # A plan that failed is posted too. The first line marks the one comment that is kept up to date.
      - if: ${{ !cancelled() && steps.plan.outcome != 'skipped' }}
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARK: "<!-- spotkeeper ${{ env.FLEET_SET }} -->"
        run: |
          { echo "$MARK"; cat "$RUNNER_TEMP/plan.md"; } | tee -a "$GITHUB_STEP_SUMMARY" > "$RUNNER_TEMP/comment.md"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id'
          id=$(gh api "$issues/$NUMBER/comments" --paginate --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$RUNNER_TEMP/comment.md"
          fi

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    concurrency: fleets
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v4
        with:
          # The newest commit, so that running an old job again does not prune what was added since.
          ref: main
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.APPLY_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - run: |
          message=$(git log -1 --format='%h %<(200,trunc)%s')
          npx --no spotkeeper apply fleets/ --set "$FLEET_SET" --prune --message "$message"
