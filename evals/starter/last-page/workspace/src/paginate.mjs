/**
 * One page of a list. Pages count from 1. An empty list has one page, with nothing on it.
 * A page number outside the range is moved to the nearest page that exists.
 */
export function paginate(items, page, size) {
  const pages = Math.floor(items.length / size);
  const current = Math.min(Math.max(page, 1), pages);
  const start = (current - 1) * size;
  return { items: items.slice(start, start + size), page: current, pages, hasNext: current < pages };
}
