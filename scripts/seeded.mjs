/** Park and Miller's generator, from 0 up to 1. */
export function seeded(seed) {
  let state = seed;
  const next = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  // A small seed gives a small first value.
  next();
  return next;
}
