import { createHmac } from "node:crypto";

/** Not a secret. It is fixed so that a provider accepts what an earlier one signed. */
const key = "vera/testing";

/** A signature for `content` that also carries `note`, such as the prefix behind which the content was made. */
export const seal = (content: string, note = ""): string =>
  `${note}.${createHmac("sha256", key).update(`${note}\0${content}`).digest("base64url")}`;

/** The note of a signature, or undefined if the signature is not for this content. */
export function unseal(signature: string, content: string): string | undefined {
  const [note] = signature.split(".", 1);
  return seal(content, note) === signature ? note : undefined;
}
