import { readFileSync } from "node:fs";
import license from "rollup-plugin-license";
import type { Rolldown } from "tsdown";

/** Puts the value of `price-list.ts` in the module's place, so that its library is not bundled. */
export const priceList: Rolldown.Plugin = {
  name: "price-list",
  resolveId: { filter: { id: /^prices-of-/ }, handler: (id) => id },
  load: {
    filter: { id: /\/price-list\.ts$|^prices-of-/ },
    async handler(module) {
      const { sellers } = await import("../../src/models/price-list.ts");
      const seller = sellers.find(({ id }) => module === `prices-of-${id}`);
      if (seller) return `export const json = ${JSON.stringify(JSON.stringify(await seller.models()))};`;
      const models = (id: string) => `async () => JSON.parse((await import("prices-of-${id}")).json)`;
      const all = sellers.map((one) => `{ ...${JSON.stringify(one)}, models: ${models(one.id)} }`);
      return `export const sellers = [${all.join()}];`;
    },
  },
};

/** An `import` of one of Node's modules reads all its exports, and so loads every part that Node would have put off. */
export const lazyBuiltins: Rolldown.Plugin = {
  name: "lazy-builtins",
  renderChunk: (code, { fileName }) =>
    fileName.endsWith(".js")
      ? code.replace(
          /^import (\{[^}]*\}) from ("node:[\w/]+");$/gm,
          (_, names, id) => `const ${names.replaceAll(" as ", ": ")} = process.getBuiltinModule(${id});`,
        )
      : null,
};

/** Writes the licences of the bundled libraries, and of those in `dataOf`, whose data alone is bundled. */
export function licences(file: string, dataOf: string[] = []) {
  const others = dataOf.map((name) => `Name: ${name}\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
  const template = (bundled: { text(): string }[]) =>
    [...bundled.map((library) => library.text()), ...others].join("\n\n---\n\n");
  return license({ thirdParty: { output: { file, template } } });
}
