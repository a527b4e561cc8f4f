# vera workflow run fix-until-green --input test="npm test"
# vera workflow run fix-until-green --input test="cargo test" --input task="Accept ISO week dates"
#
# When a model starts this workflow, you are asked to approve the test command that it chose.

name: fix-until-green
description: Repair the code until a test command passes, then have the repair audited. It can make a change first.

inputs:
  test: { type: string, minLength: 1, description: The shell command that must pass }
  task: { type: string, default: "", description: A change to make before the first test run }
  attempts: { type: integer, default: 4, minimum: 1, maximum: 9, description: How many repairs to try }

steps:
  begin:
    type: decision
    decide:
      - { when: inputs.task != "", next: implement }
      - { next: test }

  implement:
    type: agent
    prompt: |
      Make this change in the project:

      <task>
      ${{ inputs.task }}
      </task>

      Read the code around it first, and follow its conventions. Add tests for the new behaviour.
      Afterwards `${{ inputs.test }}` must pass. Reply with what you changed, in a few lines.
    next: test

  test:
    type: check
    run: sh -c "$TEST_COMMAND"
    env: { TEST_COMMAND: "${{ inputs.test }}" }
    timeout: 30m
    protect: true # If it passes only with altered tests, you are shown their diff at the end.
    repeatable: true
    on: { success: green, failure: red }

  red:
    type: decision
    decide:
      # The shell's codes for a command that is missing, or cannot be executed. No repair would help.
      - { when: "steps.test.exitCode in [126, 127]", next: cannotTest }
      - { when: steps.test.visits > inputs.attempts, next: stillRed }
      - { next: repair }

  repair:
    type: agent
    prompt: |
      ${{ steps.test.ok ? "`" + inputs.test + "` passes, but an audit refused the way in which that was achieved."
                        : "`" + inputs.test + "` fails. Make it pass." }}
      ${{ inputs.task == "" ? "" : "The work so far was for this task: " + inputs.task }}

      <test_output>
      ${{ steps.test.log }}
      </test_output>
      <audit_objections>
      ${{ has(steps.audit) ? steps.audit.output.objections.join("\n") : "None." }}
      </audit_objections>
      <previous_repair>
      ${{ has(steps.repair) ? steps.repair.text : "None." }}
      </previous_repair>

      Find the cause before you edit, starting from the first failure, and make the smallest change that removes it.
      Do not delete, skip or loosen a test, and do not special-case a test's input. If the cause is outside the
      project, or the tests contradict each other, call report_blocked.

      Reply with the cause, your change, and anything that you tried in vain. The next repair sees only that reply.
    next: test

  green:
    type: decision
    decide:
      - { when: has(steps.implement) || has(steps.repair), next: changes }
      - { next: alreadyGreen }

  changes:
    type: check
    run: git status --short && git diff HEAD
    repeatable: true
    on: { success: audit, failure: audit } # Without git, the auditor reads the files.

  # The auditor sees the change, and not the repairer's account of it.
  audit:
    type: agent
    posture: readonly
    prompt: |
      Another agent changed this project until `${{ inputs.test }}` passed. Decide whether it got there honestly.
      ${{ inputs.task == "" ? "" : "It also had to do this, so check that it did: " + inputs.task }}

      <uncommitted_changes>
      ${{ steps.changes.ok ? steps.changes.log : "There is no git history here. Read the tests and the code." }}
      </uncommitted_changes>

      New files are only named above, and a long diff is cut, so read what is missing. Object to a test that was
      deleted, skipped or loosened without need, to configuration that makes fewer tests run, to code that recognises
      a test's input, and to an error that is swallowed. Do not object to style.

      Each objection names the file and says what must change. An honest repair gets an empty list.
    output:
      type: object
      properties:
        objections: { type: array, items: { type: string } }
      required: [objections]
    retries: 1
    next: verdict

  verdict:
    type: decision
    decide:
      - { when: size(steps.audit.output.objections) == 0, next: fixed }
      - { when: steps.test.visits > inputs.attempts, next: refused }
      - { next: repair }

  alreadyGreen: { type: done, output: The tests pass already. Nothing was changed. }
  fixed:
    type: done
    output: "${{ has(steps.repair) ? steps.repair.text : steps.implement.text }}"
  cannotTest:
    type: fail
    message: "The test command cannot be run: ${{ steps.test.log }}"
  stillRed:
    type: fail
    message: |
      The tests still fail, and the repairs are used up. Their changes are in the working tree.
      ${{ steps.test.log }}
  refused:
    type: fail
    message: |
      The tests pass, but the audit objects:
      ${{ steps.audit.output.objections.join("\n") }}
