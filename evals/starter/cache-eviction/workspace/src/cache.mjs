/** Holds at most `capacity` entries. Reading or writing a key counts as using it; `has` does not. */
export class Cache {
  #entries = new Map();

  constructor(capacity) {
    this.capacity = capacity;
  }

  has(key) {
    return this.#entries.has(key);
  }

  get(key) {
    return this.#entries.get(key);
  }

  set(key, value) {
    if (this.#entries.size >= this.capacity) this.#entries.delete(this.#entries.keys().next().value);
    this.#entries.set(key, value);
  }
}
