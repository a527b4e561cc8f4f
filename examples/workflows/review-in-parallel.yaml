# vera workflow run review-in-parallel                      the uncommitted changes
# vera workflow run review-in-parallel --input base=main    everything since the branch left main
#
# It changes no file, and fails if a blocking defect is confirmed, so it can gate a merge.

name: review-in-parallel
description: Review a change for correctness, security and tests at once, then verify each finding. Read-only.

inputs:
  base: { type: string, default: HEAD, minLength: 1, description: The git revision to compare the working tree with }
  intent: { type: string, default: "", description: What the change is meant to do }

steps:
  files:
    type: check
    run: |
      git diff --name-status --merge-base --end-of-options "$BASE" -- &&
      git ls-files --others --exclude-standard | sed 's/^/untracked /'
    env: &base { BASE: "${{ inputs.base }}" }
    repeatable: true
    next: anything

  anything:
    type: decision
    decide:
      - { when: steps.files.stdout == "", next: unchanged }
      - { next: diff }

  diff:
    type: check
    run: git diff --no-ext-diff --merge-base --end-of-options "$BASE" --
    env: *base
    repeatable: true
    next: review

  review:
    type: parallel
    retries: 1 # Only a reviewer that failed is asked again.
    branches:
      correctness:
        type: agent
        posture: readonly
        instructions: >-
          You review for correctness: wrong conditions, unhandled errors, empty and boundary values, races, leaked
          resources, and callers that the change breaks. Search for the callers of whatever changed its contract.
        prompt: &brief |
          Review this change from your angle. Other reviewers cover the other angles.
          ${{ inputs.intent == "" ? "" : "Its author means it to do this: " + inputs.intent }}

          <files>
          ${{ steps.files.log }}
          </files>
          <diff>
          ${{ steps.diff.log }}
          </diff>

          The diff leaves out untracked files, and a long one is cut in the middle. Read what is missing, and read the
          code around a change before you judge it.

          Report only defects that this change brings in. For each, give the input or the sequence of events that shows
          it, and what then goes wrong. It is blocking if it gives wrong results, loses data or opens a security hole
          in real use. Leave out style and taste. A sound change gets an empty list.
        output: &findings
          type: object
          properties:
            findings:
              type: array
              items:
                type: object
                properties:
                  where: { type: string, description: "path:line" }
                  defect: { type: string }
                  blocking: { type: boolean }
                required: [where, defect, blocking]
          required: [findings]
      security:
        type: agent
        posture: readonly
        instructions: >-
          You review for security. Follow data that an outsider controls into queries, commands, paths, markup and
          logs. Look for missing authorisation, exposed secrets and unbounded work. Name who could exploit a finding.
        prompt: *brief
        output: *findings
      tests:
        type: agent
        posture: readonly
        instructions: >-
          You review the tests: changed behaviour that no test would notice breaking, tests that cannot fail, tests
          that depend on timing or order, and tests that were deleted, skipped or loosened.
        prompt: *brief
        output: *findings
    next: found

  found:
    type: decision
    decide:
      - when: >-
          size(steps.review.branches.correctness.output.findings) +
          size(steps.review.branches.security.output.findings) +
          size(steps.review.branches.tests.output.findings) == 0
        next: clean
      - { next: verify }

  # A fresh reader weeds out false alarms before a person spends time on them.
  verify:
    type: agent
    posture: readonly
    prompt: |
      Three reviewers made the claims below about a change. Some may be wrong.

      <diff>
      ${{ steps.diff.log }}
      </diff>
      <claims>
      ${{ steps.review.branches.correctness.output.findings }}
      ${{ steps.review.branches.security.output.findings }}
      ${{ steps.review.branches.tests.output.findings }}
      </claims>

      Open the code for each claim, and try to refute it: look for the guard, the caller or the test that the reviewer
      missed. Keep those that you can trace through the code yourself, merge duplicates, and put the worst first. One
      is blocking only if it gives wrong results, loses data or opens a security hole in real use. Add none of your own.
    output: *findings
    retries: 1
    next: verdict

  verdict:
    type: decision
    decide:
      - { when: "steps.verify.output.findings.exists(f, f.blocking)", next: blocked }
      - { when: size(steps.verify.output.findings) == 0, next: clean }
      - { next: remarks }

  unchanged: { type: done, output: There is no change to review. }
  clean: { type: done, output: The review found no defect. }
  remarks:
    type: done
    output: |
      Nothing blocks this change. Worth a look:
      ${{ steps.verify.output.findings.map(f, "- " + f.where + ": " + f.defect).join("\n") }}
  blocked:
    type: fail
    message: |
      The review confirmed a blocking defect:
      ${{ steps.verify.output.findings.map(f, (f.blocking ? "- BLOCKING " : "- ") + f.where + ": " + f.defect).join("\n") }}
