# yaml-language-server: $schema=../schema/workflow.schema.json
#
# The whole workflow language in one file. It drafts release notes from the git log, checks them, asks you, and has
# them added to CHANGELOG.md. DSL-manual.md is the guide, and examples/workflows/ has files for daily use.
#
#   vera workflow graph examples/example-full-dsl-commented.yaml
#   vera workflow run examples/example-full-dsl-commented.yaml --input version=1.4.0
#
# It runs as it is in any git repository. Lines that start with "#>" name something that your project must have first:
# an agent, a model or another workflow. Remove those two characters and the space after them to switch a line on.

$schema: ../schema/workflow.schema.json # For editors that read this key instead of the comment above.
name: example-full-dsl-commented # What it is run by. The default is the file's name.
description: Draft release notes, check them, and add them to the changelog # Models choose a workflow by this.
visable: false # Models are not told of it and cannot start it. A person can.
visible: false # The same key, spelt the usual way. One of the two is enough.

# Each input is a JSON Schema. Wrong or missing inputs are refused before the run begins.
inputs:
  version: { type: string, pattern: '^\d+\.\d+\.\d+$', description: The version to release } # No default: required.
  commits: { type: integer, minimum: 1, default: 30 }
  audiences: { type: array, items: { type: string }, default: [users, operators] } # --input audiences='["users"]'

# These can lower the run's budget, and never raise it.
limits:
  steps: 50 # Visits to steps, all counted together.
  tokens: 2000000
  minutes: 60 # Running time. Waiting for a person is not counted.
  #> usd: 2 # Needs a known price for every model that the workflow uses.
# Vera ignores top-level keys that begin with "x-". They are a place for YAML anchors.
x-reader: &reader
  type: agent
  posture: readonly # A step can narrow the run's posture, and never widen it.

start: history # The default is the first step.

steps:
  # check: a shell command, which succeeds on exit 0. It gives exitCode, stdout, stderr, log and timedOut.
  history:
    type: check
    run: git log --format=%s -n "$COUNT" # Never a template, so no value can become shell code.
    env: { COUNT: "${{ inputs.commits }}" } # Data reaches a command through env or stdin.
    network: false # true opens the sandbox's network.
    protect: false # true is for test commands: they must also pass with the tests as they were at the start.
    repeatable: true # After a crash it runs again. Otherwise the run would ask first.
    timeout: 30s
    next: anything # Short for on.success. With no on.failure, a failure fails the run.

  # decision: the first rule that holds is followed. The last has no "when", and is the default.
  anything:
    type: decision
    decide:
      - when: "!steps.history.stdout.lines().exists(line, !line.startsWith('chore'))" # Quote a leading "!".
        next: nothingNew
      - next: draft

  # agent: one conversation, fresh on each try. It gives text, and output where a schema is set.
  draft:
    <<: *reader
    #> agent: release-writer # From the catalog, such as .vera/agents/release-writer.md. The keys here override it.
    #> model: writer # A name from "models" in the config, or provider/id.
    effort: low
    instructions: You write release notes in plain words, and promise nothing that the code does not do.
    tools: [read, list, grep] # Exactly these. Without the key it has them all.
    maxModelCalls: 20
    # ${{ }} holds a CEL expression over inputs, steps and run. steps.<id> is that step's latest visit, so in a loop
    # has() tells whether there has been one. Use a check's log in prompts: it is cut to size, and stdout is not.
    prompt: |
      Write the notes for version ${{ inputs.version }} from these commits:
      ${{ steps.history.log }}
      ${{ has(steps.vet) && !steps.vet.ok ? "The last draft failed a check: " + steps.vet.error : "" }}
    output: # The reply must fit this, and the compiler checks later expressions against it.
      type: object
      properties:
        notes: { type: string }
        breaking: { type: boolean }
      required: [notes, breaking]
    retries: 2 # Further tries after a failure,
    backoff: 5s # after 5 seconds and then after 10.
    timeout: 10m # For each try.
    maxVisits: 3 # The loop limit: a fourth visit fails the run.
    next: vet

  # parallel: branches at the same time. A branch is an agent, check, approval or workflow, with no transitions.
  # It gives branches.<id>.
  vet:
    type: parallel
    require: all # With "any", one success is enough.
    failFast: true # Stop the others once the outcome is certain.
    branches:
      brief:
        type: check
        run: '[ "$(wc -w)" -le 400 ] # at most 400 words'
        stdin: ${{ steps.draft.output.notes }}
      untagged:
        type: check
        run: '! git rev-parse --quiet --verify "refs/tags/v$VERSION"'
        env: { VERSION: "${{ inputs.version }}" }
      # workflow: another workflow as a step. It gives that one's output. "vera init --workflow all" adds this one.
      #> review:
      #>   type: workflow
      #>   workflow: review-in-parallel
      #>   inputs: { intent: "Prepare version ${{ inputs.version }}" }
    on:
      success: announce
      failure: whyNot

  whyNot:
    type: decision
    decide:
      - { when: steps.vet.branches.brief.exitCode == 1, next: draft }
      - { next: unfit }

  # parallel with each: one branch for every item of a list. It sees item and index, and gives results in order.
  announce:
    type: parallel
    each: inputs.audiences
    concurrency: 2
    branch:
      <<: *reader
      tools: []
      prompt: |
        ${{ steps.draft.output.notes }}

        Announce this release in two sentences, for ${{ item }}.
    next: confirm

  # approval: the run waits for "vera approve" or "vera reject". A rejection is a failure. It gives reason.
  confirm:
    type: approval
    message: "Add these notes to the changelog?${{ steps.draft.output.breaking ? ' They have breaking changes.' : '' }}"
    detail: ${{ steps.draft.output.notes }}
    on: { success: record, failure: declined }

  # goal: the harness as a step. It plans, works and reviews until the goal is verified, and gives text, verifiedBy
  # and changes.
  record:
    type: goal
    goal: |
      Add a section for version ${{ inputs.version }} to CHANGELOG.md, in the style of that file, with these notes:
      ${{ steps.draft.output.notes }}
    checks: [test -s CHANGELOG.md]
    next: released

  # done: the run completes. A value that is one whole expression keeps its type, so these are lists.
  released:
    type: done
    output:
      changed: ${{ steps.record.changes }}
      announcements: ${{ steps.announce.results.map(result, result.text) }}
      summary: Run ${{ run.id }} needed ${{ steps.draft.visits }} draft(s).
  nothingNew: { type: done, output: These commits are all chores. }

  # fail: the run fails, with this message.
  unfit: { type: fail, message: "${{ steps.vet.error }}" }
  declined: { type: fail, message: "The notes were declined. ${{ steps.confirm.reason }}" }
