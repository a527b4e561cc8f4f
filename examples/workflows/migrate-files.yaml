# vera workflow run migrate-files --input change="Replace moment with date-fns" \
#   --input files="src/*.ts" --input containing="moment" --input test="npm test"
#
# One file is migrated first, for you to approve as the pattern for the others.
# If some files fail, `vera resume <id>` tries those again and keeps the rest.

name: migrate-files
description: Apply one change to many files, an agent for each, after a person has approved the first. Needs git.

inputs:
  change: { type: string, minLength: 1, description: What to do to each file }
  files: { type: string, minLength: 1, description: "A git pathspec, such as src/*.ts" }
  containing: { type: string, default: "", description: Only files that hold this text }
  test: { type: string, minLength: 1, description: The shell command that must pass before and after }

steps:
  find:
    type: check
    # git grep exits with 1 when nothing matches. -z keeps unusual names unquoted.
    run: git grep -lzIF -e "$TEXT" -- "$FILES" || [ $? = 1 ]
    env: { TEXT: "${{ inputs.containing }}", FILES: "${{ inputs.files }}" }
    repeatable: true
    next: anything

  anything:
    type: decision
    decide:
      - { when: steps.find.stdout == "", next: noFiles }
      - { next: before }

  # Tests that fail already could not tell whether the migration broke something.
  before:
    type: check
    run: &test sh -c "$TEST_COMMAND"
    env: &testEnv { TEST_COMMAND: "${{ inputs.test }}" }
    timeout: 30m
    repeatable: true
    on: { success: pilot, failure: redBefore }

  pilot:
    type: agent
    prompt: |
      Migrate the file ${{ steps.find.stdout.split("\x00")[0] }}.

      <change>
      ${{ inputs.change }}
      </change>
      ${{ has(steps.pattern) ? "A person turned down the migration that is in the file now: " + steps.pattern.reason : "" }}

      Your diff will be the pattern for every other file, so make it plain and typical. Edit only this file, keep its
      behaviour, and leave alone whatever the change does not concern.
    maxVisits: 3
    next: sample

  sample:
    type: check
    run: git --literal-pathspecs diff --no-ext-diff -- "$FILE"
    env: { FILE: '${{ steps.find.stdout.split("\x00")[0] }}' }
    repeatable: true
    next: pattern

  pattern:
    type: approval
    message: 'Migrate the other files (${{ size(steps.find.stdout.split("\x00")) - 2 }}) like this one?'
    detail: |
      ${{ steps.sample.log }}
      Reject with a reason to have this file redone, or with none to stop.
    on: { success: migrate, failure: rejected }

  rejected:
    type: decision
    decide:
      - { when: steps.pattern.reason != "", next: pilot }
      - { next: stopped }

  migrate:
    type: parallel
    each: steps.find.stdout.split("\x00").filter(path, path != "" && path != steps.find.stdout.split("\x00")[0])
    concurrency: 4
    branch:
      type: agent
      tools: [read, list, grep, edit, report_blocked] # No shell: the project is half migrated, so tests would mislead.
      # What all files share comes first, so that the provider can cache it.
      prompt: |
        <change>
        ${{ inputs.change }}
        </change>
        <approved_example>
        ${{ steps.sample.log }}
        </approved_example>

        Apply the change to one file, the way the example does. Other agents are migrating the other files right now,
        so edit only yours. Keep its behaviour, and leave alone whatever the change does not concern. If the file needs
        no change, say so. If it cannot be migrated without a decision from a person, call report_blocked.

        Your file is ${{ item }}. Reply in one line.
      retries: 1
    next: after

  after:
    type: check
    run: *test
    env: *testEnv
    timeout: 30m
    repeatable: true
    on: { success: migrated, failure: red }

  red:
    type: decision
    decide:
      - { when: steps.after.visits > 3, next: redAfter }
      - { next: repair }

  repair:
    type: agent
    prompt: |
      Many files were just migrated, each by a different agent. `${{ inputs.test }}` passed before, and fails now.

      <change>
      ${{ inputs.change }}
      </change>
      <test_output>
      ${{ steps.after.log }}
      </test_output>

      `git diff` shows the migration. Look for files that disagree with each other, and for shared code or dependencies
      that had to change with them. Finish the migration: do not undo it, and do not delete, skip or loosen a test.
    next: after

  migrated:
    type: done
    output: "The tests pass. Files migrated: ${{ size(steps.migrate.results) + 1 }}."
  noFiles:
    { type: fail, message: 'No tracked file matches "${{ inputs.files }}" and holds "${{ inputs.containing }}".' }
  stopped: { type: fail, message: The pattern was rejected. Only the first file was changed. }
  redBefore:
    type: fail
    message: |
      The tests fail before the migration, so nothing was changed.
      ${{ steps.before.log }}
  redAfter:
    type: fail
    message: |
      The files are migrated, but the tests still fail after three repairs.
      ${{ steps.after.log }}
