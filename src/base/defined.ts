/** Without the keys whose value is undefined, so that spreading it erases nothing. */
export const defined = <T extends object>(object: T | undefined): Partial<T> =>
  Object.fromEntries(Object.entries(object ?? {}).filter(([, value]) => value !== undefined)) as Partial<T>;
