/** Keeps the answers to the `most` questions that were asked last. A failure is not kept. */
export function recent<T>(most: number): (key: string, find: () => Promise<T>) => Promise<T> {
  const known = new Map<string, Promise<T>>();
  return (key, find) => {
    const answer = known.get(key) ?? find();
    known.delete(key);
    known.set(key, answer);
    for (const oldest of [...known.keys()].slice(0, -most)) known.delete(oldest);
    answer.catch(() => known.delete(key));
    return answer;
  };
}
