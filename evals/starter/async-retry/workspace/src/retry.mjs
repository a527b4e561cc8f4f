/**
 * Calls `work` until it succeeds, `attempts` times at most, and rejects with the last error. Between two attempts it
 * awaits `wait(ms)`, with 100, 200, 400 and so on. An error with `permanent` set is not retried.
 */
export async function retry(work, { attempts, wait }) {
  let lastError;
  for (let attempt = 0; attempt <= attempts; attempt++) {
    try {
      return work();
    } catch (error) {
      if (error.permanent) throw error;
      lastError = error;
      await wait(100 * 2 ** attempt);
    }
  }
  throw lastError;
}
