/** An address without the password or token that it may hold. */
export const shownAddress = (address: string): string =>
  address.replace(/^(?!ssh:)(\w+:\/\/).*@/s, "$1").replace(/^(\w+:\/\/[^?]*)\?.*/s, "$1");
