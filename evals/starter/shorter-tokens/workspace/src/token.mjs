/** A token, as the bytes that are stored. */
export const pack = (token) => Buffer.from(token);

/** The token that `pack` was given. */
export const unpack = (stored) => Buffer.from(stored);
