/** A kind of file of which only some parts are protected. Both functions may throw on text that they cannot read. */
export interface Format {
  /** The protected parts, as text for a diff. Empty where there are none. */
  parts(text: string): string;
  /** Today's text with the protected parts of the old one. A file that is new has the empty text as its old one. */
  restore(old: string, today: string): string;
}
