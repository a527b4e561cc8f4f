/**
 * Controls other than the line feed and the tab, and all that is invisible or reorders text. The two characters that
 * join an emoji are left alone where they do that.
 */
const hidden =
  /((?!(?<=\p{Extended_Pictographic}(?:\p{Emoji_Modifier}|\ufe0f)?)\u200d|(?<=\p{Extended_Pictographic})\ufe0f)(?:[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]))/u;

/** Beyond this many, they are spelled as plain text, since an element for each would stall the page. */
const mostMarked = 1000;

const spelled = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

/** Text from a model, a file or a command. It is never markup, and hides nothing. */
export function Text({ children }: { children: string | undefined }) {
  const pieces = children?.split(hidden) ?? [];
  if (pieces.length > 2 * mostMarked)
    return pieces.map((piece, at) => (at % 2 ? `‹${spelled(piece)}›` : piece)).join("");
  return <>{pieces.map((piece, at) => (at % 2 ? <span class="hidden-character">{spelled(piece)}</span> : piece))}</>;
}
