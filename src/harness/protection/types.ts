/** Globs from the config's `protect`, and from `--unprotect`. */
export interface ProtectionRules {
  protect: readonly string[];
  unprotect: readonly string[];
}

/** What a passing check is worth, given the protected files that changed. It is plain JSON. */
export interface Examination {
  /**
   * - `untouched`: no protected file changed.
   * - `holds`: it also passes with them as they were.
   * - `new_tests`: it had no tests to bend, so those that it runs are the agent's own.
   * - `unprotected`: it passes only thanks to files that a person released beforehand.
   * - `bent`: it passes only with the protected files altered.
   */
  verdict: "untouched" | "holds" | "new_tests" | "unprotected" | "bent";
  /** The files that the verdict is about, sorted. */
  files: string[];
  /** For `bent`: exactly how they were altered. The same alteration always gives the same text. */
  diff?: string | undefined;
  /** For `bent` and `unprotected`: what the check printed with them as they were. */
  output?: string | undefined;
}
