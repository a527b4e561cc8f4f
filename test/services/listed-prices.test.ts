import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { listedTariff } from "../../src/models/listed-prices.ts";

const tokens = fc.oneof(fc.nat(2000), fc.nat(400_000));
const moment = fc.integer({ min: Date.parse("2025-01-01"), max: Date.parse("2028-01-01") });
const calls = await fc.sample(fc.tuple(tokens, tokens, tokens, tokens, moment), { seed: 1, numRuns: 997 });

test("every listed model costs what the price library says, at any size and time", async () => {
  let count = 0;
  for (const { id: providerId, models } of await waitForUpdate()) {
    for (const { id, prices } of models) {
      // Prices that change with the time get more looks.
      for (const name of [id, `${id.toUpperCase()}-20250102`, ...Array(Array.isArray(prices) ? 20 : 1).fill(id)]) {
        const [fresh, cacheReadTokens, cacheWriteTokens, outputTokens, at] = calls[count++ % calls.length];
        const inputTokens = fresh + cacheReadTokens + cacheWriteTokens;
        const usage = {
          input_tokens: inputTokens,
          cache_read_tokens: cacheReadTokens,
          cache_write_tokens: cacheWriteTokens,
          output_tokens: outputTokens,
        };
        const expected = calcPrice(usage, name, { providerId, timestamp: new Date(at) });
        const tariff = await listedTariff(name, { providerId }, () => at);
        const cost = tariff.cost({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens });
        expect([cost, tariff.contextTokens], `${providerId}/${name}`).toEqual([
          expected && expect.closeTo(expected.total_price, 9),
          expected?.model.context_window,
        ]);
      }
    }
  }
  expect(count).toBeGreaterThan(3000);
});
