/** What the config's `sandbox` section opens. Paths are absolute. */
export interface SandboxSettings {
  network: boolean;
  /** Names of variables that commands may see. */
  env: readonly string[];
  read: readonly string[];
  write: readonly string[];
  /** Masked even where they lie in something that is open. */
  hide?: readonly string[] | undefined;
}

/** The sandbox that this machine and these settings give. `detail` says why there is none, and how to get one. */
export type SandboxStatus =
  { kind: "bubblewrap" | "sandbox-runtime"; detail: string } | { kind: "off" | "unavailable"; detail: string };

/**
 * - `sandbox`: in the workspace, confined where there is a sandbox and directly where there is none.
 * - `view`: in a throw-away copy of the workspace at the same path. It needs a sandbox.
 * - `direct`: with no sandbox.
 */
export type Placement = "sandbox" | "view" | "direct";

/** Differences between a view and the workspace. */
export interface Overlay {
  /** Relative to the root. Whatever is at each is removed, and so is a folder that this leaves empty. */
  paths: readonly string[];
  /** Fills an empty folder with what takes their place, at some of `paths`. In the view it has the current time. */
  write(folder: string): Promise<void>;
}

export interface Command {
  line: string;
  placement: Placement;
  timeoutMs: number;
  /** Swaps the workspace for a throw-away view with these differences. All else is as `placement` says. */
  overlay?: Overlay | undefined;
  /** Opens the sandbox's network for this command. */
  network?: boolean | undefined;
  /** Added to the command's environment, byte for byte. */
  env?: Readonly<Record<string, string>> | undefined;
  /** Without it, standard input is closed. */
  stdin?: string | undefined;
  /** `stdout` and `stderr` are not cut while each has at most this many characters. */
  wholeUpTo?: number | undefined;
  /** Gets each stream as it comes, with no key masked. */
  onOutput?: ((stream: "stdout" | "stderr", text: string) => void) | undefined;
  /** Aborting ends every process of the command, and then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface CommandResult {
  /** 128 plus the signal's number for a command that a signal ended. */
  exitCode: number;
  timedOut: boolean;
  /** Both streams in the order they arrived. A long one keeps its head and tail. */
  output: string;
  stdout: string;
  stderr: string;
  /** Those of the two that lack their middle. */
  cut?: ("stdout" | "stderr")[];
  /** Where the sandbox looks like the cause of a failure: what it denied, and the setting that would allow it. */
  denial?: string;
}

export interface Shell {
  /** Probes on first use. */
  sandbox(): Promise<SandboxStatus>;
  run(command: Command): Promise<CommandResult>;
}

/** Where a path really leads. */
export interface Location {
  /** Absolute, with every link resolved, also for a file that does not exist yet. */
  real: string;
  /** Relative to the workspace where it is inside, else absolute. */
  shown: string;
  inside: boolean;
  /** It is outside, in a folder that agents may read. */
  readable?: boolean;
  /** `.env`, a private key and the like. */
  secret: boolean;
  /** Git's internals, run folders, lessons, or Vera's own config, key and definitions. */
  guarded: boolean;
}

export interface Workspace {
  /** A real path. */
  readonly root: string;
  readonly shell: Shell;
  locate(path: string): Location;
  /** Masks the values of provider keys in text that is bound for a model, a journal or a screen. */
  redact(text: string): string;
}

export interface WorkspaceOptions {
  root: string;
  /** `off` is for a container or CI runner that is itself the boundary. */
  sandbox?: Partial<SandboxSettings> | "off" | undefined;
  /** The environment that commands inherit from; `process.env` by default. */
  env?: NodeJS.ProcessEnv | undefined;
  /** Provider keys. No command gets a variable that holds one, and `redact` masks them. */
  secrets?: readonly string[] | undefined;
  /** Folders outside it that agents and their commands may read. */
  readable?: readonly string[] | undefined;
  /** Further absolute paths that no agent may write, such as Vera's home and the config file in use. */
  guarded?: readonly string[] | undefined;
  /** By default, bubblewrap on Linux and sandbox-runtime on macOS. `bubblewrap-copy` makes views without an overlay. */
  backend?: "bubblewrap" | "bubblewrap-copy" | "sandbox-runtime" | undefined;
}

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
  /** Null for a binary file. */
  lines: { added: number; removed: number } | null;
  /** No snapshot holds this file. It is known only because a tool wrote it, and has no diff. */
  unseen?: true;
}

export interface TreeFile {
  path: string;
  /** A plain file, an executable one, or a link. */
  mode: "100644" | "100755" | "120000";
  /** Equal content gives an equal id. */
  id: string;
}

/** A file that no tree holds. */
export type WrittenFile = Omit<TreeFile, "id"> & { text: string };

/** A tree is the id of a snapshot. Equal content gives an equal id. */
export interface Snapshots {
  take(): Promise<string>;
  has(tree: string): Promise<boolean>;
  /** Those of `paths` that are on disk and not in the tree: ignored or secret files, and any outside the workspace. */
  leavesOut(tree: string, paths: readonly string[]): Promise<string[]>;
  changes(from: string, to: string): Promise<FileChange[]>;
  /** A unified diff of at most about `limit` characters. It names each file whose diff it leaves out or shortens. */
  diff(from: string, to: string, limit: number): Promise<string>;
  /** The first `limit` paths of a tree, the shallowest first, and how many it has in all. */
  files(tree: string, limit: number): Promise<{ paths: string[]; total: number }>;
  entries(tree: string): Promise<TreeFile[]>;
  /** Contents by id, without those that are not text or have more than `limit` bytes. A link's is its target. */
  texts(ids: readonly string[], limit: number): Promise<Map<string, string>>;
  /** Writes files into an empty folder. */
  extract(files: readonly (TreeFile | WrittenFile)[], folder: string): Promise<void>;
  /** What is on disk and not in the tree. A folder of which the tree holds nothing is one item, and ends in a slash. */
  strays(tree: string): Promise<string[]>;
  /** When this series first took the tree, by the file system's clock. */
  takenAt(tree: string): Promise<number | undefined>;
}
