import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";

/** One DER value. */
function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = body.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return Buffer.concat([Buffer.of(tag, ...length), body]);
}
const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(0x06, Buffer.from(hex, "hex"));

/** A new self-signed certificate for 127.0.0.1, so that the tests need neither openssl nor a stored key. */
export function selfSigned() {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const ecdsaWithSha256 = sequence(oid("2a8648ce3d040302"));
  const name = sequence(der(0x31, sequence(oid("550403"), der(0x0c, "loopback"))));
  const validity = sequence(der(0x17, "200101000000Z"), der(0x18, "99991231235959Z"));
  const altName = sequence(oid("551d11"), der(0x04, sequence(der(0x87, [127, 0, 0, 1]))));
  const [version, serial] = [der(0xa0, der(0x02, [2])), der(0x02, [1])];
  const key = publicKey.export({ type: "spki", format: "der" });
  const body = sequence(version, serial, ecdsaWithSha256, name, validity, name, key, der(0xa3, sequence(altName)));
  const certificate = sequence(body, ecdsaWithSha256, der(0x03, [0], sign("sha256", body, privateKey)));
  return {
    cert: new X509Certificate(certificate).toString(),
    key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };
}
