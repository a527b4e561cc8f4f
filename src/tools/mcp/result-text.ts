import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { parseJson } from "../../models/wire/json.ts";

const binary = (what: string, type: string | undefined, base64: string) =>
  `[${what}: ${type ?? "unknown type"}, ${Buffer.byteLength(base64, "base64")} bytes, not shown]`;

function blockText(block: ContentBlock): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return binary(block.type, block.mimeType, block.data);
    case "resource_link":
      return `[link to ${block.uri}: ${[block.name, block.description].filter(Boolean).join(". ")}]`;
    case "resource": {
      const { resource } = block;
      const what = `resource ${resource.uri}`;
      return "text" in resource ? `[${what}]\n${resource.text}` : binary(what, resource.mimeType, resource.blob);
    }
  }
}

/** A result as a model reads it. Structured content is added unless a text block already spells it out. */
export function resultText({ content, structuredContent }: CallToolResult): string {
  const texts = content.map(blockText);
  const said =
    structuredContent === undefined || texts.some((text) => isDeepStrictEqual(parseJson(text), structuredContent));
  return [...texts, ...(said ? [] : [JSON.stringify(structuredContent)])].join("\n");
}
