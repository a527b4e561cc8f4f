/** An address without the password or token that it may hold. A `?` before an `@` leaves no part that is surely safe. */
export const shownAddress = (address: string): string =>
  address
    .replace(/^(\w+:\/\/).*\?.*@.*/s, "$1…")
    .replace(/^(?!ssh:)(\w+:\/\/).*@/s, "$1")
    .replace(/^(\w+:\/\/[^?]*)\?.*/s, "$1");
