# Plans on a pull request and applies on merge. Copy it to .github/workflows/fleets.yml.
#
# It expects spec files in fleets/, spotkeeper in the repository's package-lock.json, and three repository variables:
#   AWS_REGION
#   PLAN_ROLE_ARN   trusts this repository's pull requests; may invoke only POST /*/*/plan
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

jobs:
  plan:
    # A fork gets no OIDC token.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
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
      # Indented, the plan is a code block whatever it holds. Naming the shell turns pipefail on.
      - shell: bash
        run: npx --no spotkeeper plan fleets/ 2>&1 | sed 's/^/    /' >> "$GITHUB_STEP_SUMMARY"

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
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.APPLY_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION }}
      - run: npx --no spotkeeper apply fleets/
