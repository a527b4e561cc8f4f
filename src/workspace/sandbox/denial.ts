import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { locate, within } from "../paths.ts";
import type { Boundary } from "./boundary.ts";

const noNetwork = new RegExp(
  "ENETUNREACH|EAI_AGAIN|getaddrinfo ENOTFOUND|Network is unreachable|Could(?: not|n't) resolve (?:host|proxy)|" +
    "Temporary failure (?:in name resolution|resolving)|nodename nor servname|UnknownHostException|" +
    "you're using offline mode|--offline was specified",
  "i",
);
const refusalSigns = /ECONNREFUSED|Connection refused|Failed to connect/i;
const readOnly = /Read-only file system|EROFS/i;
const forbidden = /Operation not permitted|EPERM|Permission denied|EACCES|resource busy|EBUSY/i;
const noFile = /No such file|ENOENT|Directory nonexistent/i;
const missingSigns = /not found|cannot find|does not exist|can't open|can't cd/i;
const unsetSigns =
  /not (set|defined|found|present)|NotPresent|unset|missing|undefined|required|must be set|KeyError|unbound/i;
const networkSetting = "Setting `sandbox.network`, or `network: true` on this call, opens it.";
/** Enough for any real message, and it keeps the look-ups few. */
const mostLines = 50;

/** The words of a line that could be paths, the quoted ones first. */
function pathsIn(line: string, root: string): string[] {
  const quoted = [...line.matchAll(/['"‘`]([^'"’`]+)['"’`]/g)].map(([, text = ""]) => text);
  const words = line
    .replace(/^\S*sh: /, "")
    .split(/[\s'"‘’`:,;()<>=]+/)
    .filter((word) => /[./]/.test(word));
  return [...quoted, ...words]
    .slice(0, 20)
    .filter((path) => !path.includes("\0"))
    .map((path) => resolve(root, path));
}

/** A port that a line names and that a server outside the sandbox listens on. */
function hostPort(line: string): string | undefined {
  const port = /(?:localhost|127\.0\.0\.1|::1)\W+(?:port )?(\d{2,5})\b/.exec(line)?.[1];
  if (!port) return undefined;
  const listening = new RegExp(`:${Number(port).toString(16).padStart(4, "0")} 0+:0000 0A `, "i");
  const tables = ["/proc/net/tcp", "/proc/net/tcp6"].filter(existsSync);
  return tables.some((table) => listening.test(readFileSync(table, "utf8"))) ? port : undefined;
}

function networkDenial(lines: string[]): string | undefined {
  if (lines.some((line) => noNetwork.test(line))) return `The sandbox has no network. ${networkSetting}`;
  const port = lines
    .filter((line) => refusalSigns.test(line))
    .slice(0, mostLines)
    .map(hostPort)
    .find(Boolean);
  return port && `The server on port ${port} is outside the sandbox, whose network is its own. ${networkSetting}`;
}

function secretDenial(paths: string[], { masked }: Boundary): string | undefined {
  const secret = masked.find((place) => paths.some((path) => within(place, path)));
  return secret && `The sandbox masks the secret ${secret}. Listing that path in \`sandbox.read\` shows it.`;
}

function fileDenial(line: string, boundary: Boundary): string | undefined {
  const { root, home } = boundary;
  const writable = [root, ...boundary.writable];
  const shown = [...writable, ...boundary.readable, ...boundary.caches, "/dev", "/proc"];
  const under = (places: string[], path: string) => places.some((place) => within(place, path));
  const isHidden = (path: string) =>
    !under(shown, path) && ![...shown, home, "/tmp"].some((place) => within(path, place));
  const refused = readOnly.test(line) || forbidden.test(line);

  for (const path of pathsIn(line, root)) {
    const { real, shown: name, guarded } = locate(root, boundary.guarded, path);
    const secret = secretDenial([real], boundary);
    if (secret) return secret;
    if (refused && guarded)
      return `${name} is read-only in the sandbox, like all of git's and Vera's own files. No setting opens it.`;
    if (readOnly.test(line) && !under(writable, real) && !/^\/(usr\/)?bin\/[^/]+$/.test(path)) {
      return `The sandbox does not let commands write ${real}. Add its folder to \`sandbox.write\`.`;
    }
    // A single name, such as `/home`, is more often part of a URL.
    if (!isHidden(real) || dirname(real) === "/") continue;
    if (existsSync(real))
      return `The sandbox hides ${real}. Add it to \`sandbox.read\`, or to \`sandbox.write\` to change it.`;
    if (noFile.test(line) && isHidden(dirname(real)) && existsSync(dirname(real))) {
      return `The sandbox hides ${dirname(real)}. Add it to \`sandbox.write\`, or to \`sandbox.read\` only to read it.`;
    }
  }
  return undefined;
}

function variableDenial(line: string, lines: string[], withheld: readonly string[]): string | undefined {
  const complaints = new Set(lines.filter((text) => unsetSigns.test(text)).flatMap((text) => text.split(/\W+/)));
  const used = new Set([...line.matchAll(/\$\{?(\w+)/g)].map(([, name]) => name));
  // The shell sets these itself.
  const candidates = withheld.filter(
    (name) => /^[A-Z]\w{2,}$/.test(name) && !/^(PWD|OLDPWD|SHELL|SHLVL|HOSTNAME)$/.test(name),
  );
  const name = candidates.find((name) => complaints.has(name) || used.has(name));
  return name && `The sandbox clears the variable ${name}. Add its name to \`sandbox.env\`.`;
}

/**
 * Explains a failure that the sandbox seems to have caused. An error message alone is rarely enough: the path, port or
 * variable that it names must be one that this boundary really keeps from the command.
 */
export function explainDenial(
  { line, output }: { line: string; output: string },
  boundary: Boundary,
  withheld: readonly string[],
): string | undefined {
  const lines = output.split("\n").map((text) => text.slice(0, 1000));
  const aboutFiles = lines.filter((text) =>
    [readOnly, forbidden, noFile, missingSigns].some((sign) => sign.test(text)),
  );
  const file = (text: string) => {
    try {
      return fileDenial(text, boundary);
    } catch {
      // The line named a loop of links.
      return undefined;
    }
  };
  const unplaced = "The sandbox lets commands write only in the workspace. Add other folders to `sandbox.write`.";
  return (
    (boundary.network ? undefined : networkDenial(lines)) ??
    aboutFiles.slice(-mostLines).map(file).find(Boolean) ??
    secretDenial(pathsIn(line, boundary.root), boundary) ??
    variableDenial(line, lines, withheld) ??
    (lines.some((text) => readOnly.test(text)) ? unplaced : undefined)
  );
}
