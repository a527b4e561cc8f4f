import { codeOf, StorageError } from "../base/errors.ts";
import type { Database } from "./database.ts";

/** A version is a place in this list, from 1. Add to its end, and change nothing that has been released. */
export const migrations: readonly string[] = [
  `create table vera.runs (
     id text collate "C" primary key,
     queue text not null,
     -- How many records the journal has.
     length integer not null,
     -- The lease. Each writer gets the next epoch, and only the latest one can append.
     epoch integer not null default 1,
     holder text,
     claim uuid not null,
     lease_until timestamptz not null,
     -- A run is due while it has been asked for more often than a worker has served it.
     asked integer not null default 1,
     served integer not null default 0,
     -- When to signal Temporal for a due run, in case its last signal was lost.
     wake_at timestamptz not null
   );
   create index on vera.runs (queue, wake_at) where asked > served;
   -- Text, since jsonb reorders keys and refuses NUL.
   create table vera.records (
     run_id text collate "C" references vera.runs on delete cascade,
     position integer,
     record text not null,
     primary key (run_id, position)
   );
   create table vera.mail (
     run_id text collate "C" references vera.runs on delete cascade,
     slot text,
     number bigint generated always as identity,
     mail text not null,
     primary key (run_id, slot)
   );`,
];

const noSuchTable = "42P01";

/** One transaction, under a lock, so that any number of processes may try it at once. */
const applying = (statements: string, version: number) => `do $migration$ begin
  perform pg_advisory_xact_lock(hashtext('vera.migrations'));
  if to_regnamespace('vera') is null then create schema vera; end if;
  create table if not exists vera.migrations (version integer primary key, applied_at timestamptz not null default now());
  if not exists (select from vera.migrations where version = ${version}) then
    ${statements}
    insert into vera.migrations values (${version});
  end if;
end $migration$`;

/** Brings the schema `vera` up to date. Where it is so already, that takes no right to change it. */
export async function migrate(database: Database, known = migrations): Promise<void> {
  const [{ version = 0 } = {}] = await database
    .queryOnce<{ version: number }>("select coalesce(max(version), 0) as version from vera.migrations")
    .catch((error) => (codeOf(error.cause) === noSuchTable ? [] : Promise.reject(error)));
  if (version > known.length) {
    const message = `${database.shown} has version ${version} of Vera's tables, and this Vera knows version ${known.length}. Upgrade Vera.`;
    throw new StorageError("database_version", message);
  }
  for (const [at, statements] of known.entries()) if (at >= version) await database.query(applying(statements, at + 1));
}
