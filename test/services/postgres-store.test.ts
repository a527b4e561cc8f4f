import { describe, expect, onTestFinished, test } from "vitest";
import { Database } from "../../src/cluster/database.ts";
import { migrate, migrations } from "../../src/cluster/migrations.ts";
import { PostgresStore } from "../../src/cluster/postgres-store.ts";
import { Journal, postAnswer } from "../../src/core.ts";
import { lacksServers, newDatabase, sql, useServers } from "../support/cluster.ts";
import { conformsAsStore, create, end } from "../support/store-conformance.ts";

describe.skipIf(lacksServers())("the PostgreSQL store", () => {
  const servers = useServers();

  function connect(url) {
    const database = new Database(url, 30_000);
    onTestFinished(() => database.close());
    return database;
  }

  async function storeOn(url, options) {
    const database = connect(url);
    await migrate(database);
    return new PostgresStore(database, { queue: "q", ...options });
  }

  async function emptyStore(options) {
    await sql(servers.config.postgres, "drop schema if exists vera cascade");
    return storeOn(servers.config.postgres, options);
  }
  const query = (text) => sql(servers.config.postgres, text);

  conformsAsStore(emptyStore);

  test("takes nothing more from a writer once a later epoch has begun", async () => {
    const store = await emptyStore();
    const first = await create(store);
    first.append(end("kept", 1));
    await first.writer.flush();
    await query("update vera.runs set holder = null");
    const second = await Journal.open(await storeOn(servers.config.postgres), "one");
    first.append(end("late", 2));
    await expect(first.close()).rejects.toMatchObject({ code: "lock_lost" });

    expect(await store.holder("one")).toBeDefined();
    second.append(end("next", 3));
    await second.close();
    expect((await store.read("one")).map(({ key }) => key)).toEqual([undefined, "kept", "next"]);
  });

  test("tells a writer that it was replaced, though it writes nothing", async () => {
    const { writer } = await create(await emptyStore());
    await query("update vera.runs set epoch = epoch + 1");
    await expect.poll(() => writer.failed.reason?.code).toBe("lock_lost");
    await writer.close();
  });

  test("gives a run to exactly one of many who open it at once", async () => {
    const store = await emptyStore();
    await (await create(store)).close();
    const tries = await Promise.allSettled(Array.from({ length: 12 }, () => Journal.open(store, "one")));
    const opened = tries.flatMap(({ value }) => value ?? []);
    expect(opened).toHaveLength(1);
    await opened[0].close();
  });

  test("stores each record once and keeps its lease, though the server crashes under a writer", async () => {
    const store = await emptyStore();
    const journal = await create(store);
    let crashed = false;
    const outage = servers.postgres
      .kill()
      .then(() => servers.postgres.start())
      .then(() => (crashed = true));
    let count = 0;
    while (!crashed) {
      journal.append(end(`k${count}`, count++));
      await journal.writer.flush();
    }
    await outage;
    await expect(store.open("one")).rejects.toMatchObject({ code: "run_locked" });
    await journal.close();
    expect((await store.read("one")).slice(1).map(({ value }) => value)).toEqual([...Array(count).keys()]);
  });

  test("has an answer stored, and its run due, before it is signalled", async () => {
    const seen = [];
    const store = await emptyStore({
      onAsked: async (...args) =>
        seen.push([...args, await store.isDue("one"), await query("select slot from vera.mail")]),
    });
    const journal = await create(store);
    journal.append({ type: "stop", status: "waiting", waits: [] });
    await journal.close();
    await store.post("one", { type: "pause", attempt: 9 });
    expect(await store.isDue("one")).toBe(false);
    await query("delete from vera.mail");
    await postAnswer(store, "one", "ab12", { approved: true });
    expect(seen).toEqual([["one", "q", true, [{ slot: "answer-ab12" }]]]);
  });

  test.each([
    ["delete from vera.records where position = 1", "journal_damaged"],
    ["update vera.records set record = '{oops' where position = 1", "journal_damaged"],
    [`update vera.records set record = replace(record, '"version":1', '"version":99')`, "journal_version"],
  ])("refuses a journal after `%s`, and does not hold it", async (statement, code) => {
    const store = await emptyStore();
    const journal = await create(store);
    for (const key of ["a", "b"]) journal.append(end(key, 1));
    await journal.close();
    await query(statement);
    await expect(store.open("one")).rejects.toMatchObject({ code });
    expect(await store.holder("one")).toBeUndefined();
  });

  describe("migrations", () => {
    const versions = async (url) =>
      (await sql(url, "select version from vera.migrations order by 1")).map((row) => row.version);

    test("are applied once by processes that start together, and keep the runs", async () => {
      const url = await newDatabase(servers);
      const [store] = await Promise.all([1, 2, 3, 4].map(() => storeOn(url)));
      await (await create(store)).close();
      const later = [...migrations, "alter table vera.runs add column note text;"];
      await Promise.all([1, 2, 3, 4].map(() => migrate(connect(url), later)));
      expect(await versions(url)).toEqual(later.map((_, at) => at + 1));
      expect(await store.ids()).toEqual(["one"]);
      await expect(migrate(connect(url))).rejects.toMatchObject({ code: "database_version" });
    });

    test("leave nothing of one that fails", async () => {
      const url = await newDatabase(servers);
      const broken = [...migrations, "create table vera.half (id integer); perform 1 / 0;"];
      await expect(migrate(connect(url), broken)).rejects.toThrow("division by zero");
      expect(await versions(url)).toHaveLength(migrations.length);
      expect(await sql(url, "select to_regclass('vera.half') as half")).toEqual([{ half: null }]);
    });

    test("name a wrong password's cause, and not the password", async () => {
      const url = Object.assign(new URL(servers.config.postgres), { password: "not-the-one" }).href;
      const error = await migrate(connect(url)).catch((error) => error);
      expect(error.message).toContain("password authentication failed");
      expect(error.message).not.toContain("not-the-one");
    });
  });
});
