const secret = [
  /(^|\/)\.(ssh|aws|gnupg|kube)\//i,
  /(^|\/)(\.env[._-]|id_(rsa|dsa|ecdsa|ed25519))[^/]*$/i,
  /(^|\/)\.(envrc|dev\.vars|netrc|npmrc|pypirc|pgpass|git-credentials|vault-token)$/i,
  /(^|[/._])(credentials\.(json|toml)|client_secret[^/]*\.json)$/i,
  /\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|tfstate(\.backup)?)$/i,
];
const template =
  /\.env[^/]*(example|sample|template|dist|defaults)$|(example|sample|template)\.env$|\.env\.d\.ts$|\.pub$/i;

/** Judges by the name alone. */
export const isSecret = (path: string): boolean => secret.some((name) => name.test(path)) && !template.test(path);
