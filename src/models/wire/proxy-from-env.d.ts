declare module "proxy-from-env" {
  /** The proxy that the process's variables choose for this address, or the empty string. */
  export function getProxyForUrl(url: string | URL): string;
}
