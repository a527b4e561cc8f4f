import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";

// A name's only wildcard is `*`, so that it means the same to git, ripgrep and picomatch. Letter case is ignored.
const secretNames = [
  ...[".env", ".env.*", ".env-*", ".env_*", "*.env", ".envrc", ".dev.vars"],
  ...["id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk"],
  ...["*.jks", "*.keystore", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".vault-token"],
  ...["credentials.json", ".credentials.json", "credentials.toml", "*_credentials.json", "client_secret*.json"],
  ...["*.tfstate", "*.tfstate.backup"],
];
const publicNames = [
  ...["example", "sample", "template", "dist", "defaults"].flatMap((word) => [`.env*${word}`, `*${word}.env`]),
  ...[".env.schema", ".env.d.ts", "*.pub", "*cert.pem", "*chain.pem", "*public.pem", "ca.pem", "*bundle.pem"],
];
const secretFolders = [".ssh", ".aws", ".gnupg", ".kube"];

/** Files that hold secrets, unless one of `notSecretGlobs` matches too. */
export const secretGlobs: readonly string[] = [
  ...secretNames.map((name) => `**/${name}`),
  ...secretFolders.map((name) => `**/${name}/**`),
];

/** Templates, public keys and certificates that `secretGlobs` would catch. */
export const notSecretGlobs: readonly string[] = publicNames.map((name) => `**/${name}`);

/** Names of dependency, cache and run folders, which count as ignored at any depth even with no ignore file. */
export const ignoredFolders: readonly string[] = [
  ...[".git", ".chimera", "node_modules", ".pnpm-store", ".next", ".nuxt", ".turbo", ".parcel-cache", ".nyc_output"],
  ...["__pycache__", ".venv", "site-packages", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox"],
  ...[".nox", ".gradle", ".terraform"],
];

/** `ignoredFolders` as globs, and the bulk of cargo's output. `target` alone is also a name for source folders. */
export const ignoredGlobs: readonly string[] = [...ignoredFolders, "target/debug", "target/release"].map(
  (folder) => `**/${folder}/**`,
);

const patternOf = (names: string[]) => `(?:${names.join("|").replaceAll(".", "\\.").replaceAll("*", ".*")})`;
const anyOf = (names: string[]) => new RegExp(`^${patternOf(names)}$`, "is");
const [secretName, publicName, secretFolder] = [anyOf(secretNames), anyOf(publicNames), anyOf(secretFolders)];
const inSecretFolder = new RegExp(`(^|/)${patternOf(secretFolders)}(/|$)`, "i");

export const isSecretName = (name: string): boolean => secretName.test(name) && !publicName.test(name);
export const isSecretFolder = (name: string): boolean => secretFolder.test(name);

/** Judges by names alone. */
export const isSecretPath = (path: string): boolean => isSecretName(basename(path)) || inSecretFolder.test(path);

/**
 * Most `.npmrc` files hold no token, only settings that decide how tests run. Commands and reviewers must see those,
 * so this is the one secret name that its content can clear.
 */
export function isPlainNpmrc(file: string | Buffer): boolean {
  if (basename(file.toString()) !== ".npmrc") return false;
  try {
    const literalCredential = /(?:_auth|_authToken|_password|\bkey)"?\s*=(?!\s*"?\$\{)|:\/\/[^\s/]+@/i;
    return statSync(file).isFile() && !literalCredential.test(readFileSync(file, "utf8"));
  } catch {
    return false;
  }
}
