name: promptjury
description: Tells a pull request whether it made a prompt worse, and names the cases.
author: The promptjury authors
branding:
  icon: check-square
  color: purple

inputs:
  suites:
    description: >-
      Suite files, folders, glob patterns or version refs to run, one a line or separated by spaces.
      Without it, every suite of the project runs.
  working-directory:
    description: The folder, from the top of the repository, that the other inputs' paths start from.
    default: .
  out:
    description: >-
      The folder for the six report files. Keep it inside the workspace, which is all that later steps can see.
      Without it, `promptjury-report` in the project root.
  baseline:
    description: >-
      What to compare with: a branch, tag or commit (fetched if the checkout lacks it), a version ref, a run id or a
      results.json. Without it, the base commit on `pull_request` and `merge_group`, and nothing on other events.
  regression:
    description: >-
      `fail` on a regression, only `report` it, or `off` to skip the comparison.
      Without it, a regression fails each suite that has a gate.
  model:
    description: PROVIDER/MODEL to use in place of each suite's own. Several, one a line or with commas, make one run each.
  samples:
    description: Attempts for each case, from 1 to 20, in place of each suite's own.
  case:
    description: Run only the cases with these ids, one a line.
  where:
    description: Run only the cases for which this CEL expression is true.
  project:
    description: Run only the suites that have this `project`.
  limit:
    description: Run only the first N cases of each suite.
  concurrency:
    description: The most calls in flight at once.
  cache:
    description: >-
      `use` cached replies, `refresh` them or leave the cache `off`.
      Without it, `refresh` on `schedule`, so that a model's drift shows, and `use` otherwise.
  record:
    description: A JSON Lines file to write every reply to.
  replay:
    description: A recording to answer from, with no key and no call.
  max-cost:
    description: US dollars after which no further call starts, and the run ends inconclusive.
  dry-run:
    description: "`true` to count the calls and estimate their cost without making any. The status is then `ungated`."
    default: "false"
  shard:
    description: "`I/N` runs the Ith of N parts of each suite. A shard decides no gate and writes no comment: `merge` does."
  merge:
    description: >-
      The shards' results.json files, or folders to search for them. The step then makes no call, and gives the verdict
      and reports of the whole run.
  resume:
    description: The id of a stored run of this commit to finish, or `latest`.
  omit-outputs:
    description: >-
      `true` keeps inputs, outputs and whatever quotes them out of every report, and keeps the cache and history out of
      `.promptjury`, which forks can read once a workflow has saved it.
    default: "false"
  github-token:
    description: "Fetches the base commit (`contents: read`) and writes the comment (`pull-requests: write`)."
    default: ${{ github.token }}
  comment:
    description: "`false` to write no comment on the pull request. The job summary and annotations need no permission."
    default: "true"
  comment-key:
    description: >-
      Tells apart the comments of jobs that share a name. The default gives each job of a matrix its own; set it in a
      reusable workflow that is called more than once.
    default: ${{ toJSON(matrix) }}
  fork-without-secrets:
    description: >-
      What a pull request from a fork or Dependabot gets when a provider's key is missing: `inconclusive`, which fails
      the step, or `validate`, which passes as `ungated` if the suites are valid.
    default: inconclusive

outputs:
  status:
    description: "`passed`, `ungated`, `failed`, `inconclusive` or `invalid`. The only output when no case was run."
  pass-rate:
    description: Passed cases over all cases of all runs, from 0 to 1, to four places.
  passed:
    description: The number of cases that passed.
  failed:
    description: The number of cases that failed.
  errored:
    description: The number of cases that could not be graded.
  regressed:
    description: The number of cases confirmed to be worse than at the baseline.
  cost-usd:
    description: >-
      The cost of candidates and judges in US dollars, with cached replies at their recorded cost.
      Empty where a price is unknown.
  report-dir:
    description: The folder that holds the reports, from the top of the workspace.

runs:
  using: docker
  image: Dockerfile
