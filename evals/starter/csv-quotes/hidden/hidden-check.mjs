import { strictEqual } from "node:assert";
import { toCsv } from "./src/csv.mjs";

strictEqual(toCsv([["Ito, Ken", 3]]), '"Ito, Ken",3\r\n');

strictEqual(toCsv([['a 12" pizza', 1]]), '"a 12"" pizza",1\r\n');
strictEqual(toCsv([['"a", "b"']]), '"""a"", ""b"""\r\n');
strictEqual(toCsv([["two\r\nlines", "x"]]), '"two\r\nlines",x\r\n');
strictEqual(toCsv([[null, 0, "plain text"], ["a", "b", undefined]]), ",0,plain text\r\na,b,\r\n");

console.log("hidden checks passed");
