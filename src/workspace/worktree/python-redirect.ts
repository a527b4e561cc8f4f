/**
 * A `sitecustomize` module, which Python loads as it starts. An editable install names the user's checkout, by a `.pth`
 * line or by an import hook, and this makes each lead to the same place in the worktree. It has to run on any Python 3,
 * and inside the sandbox, where the checkout does not exist.
 */
export const pythonRedirect = (checkout: string, worktree: string): string => `# Written by Vera for one run.
import os
import sys
from importlib.machinery import PathFinder

CHECKOUT = os.fsdecode(bytes.fromhex("${Buffer.from(checkout).toString("hex")}"))
WORKTREE = os.fsdecode(bytes.fromhex("${Buffer.from(worktree).toString("hex")}"))
INSTALLATIONS = [os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)]


def within(folder, path):
    return (path + os.sep).startswith(folder + os.sep)


def moved(path):
    if not isinstance(path, str) or not os.path.isabs(path):
        return path
    real = os.path.realpath(path)
    # A virtual environment in the checkout holds dependencies, not the project.
    installed = any(within(prefix, real) and not within(prefix, CHECKOUT) for prefix in INSTALLATIONS)
    return WORKTREE + real[len(CHECKOUT):] if within(CHECKOUT, real) and not installed else path


def listed_in(folder):
    try:
        for name in sorted(os.listdir(folder)):
            if name.endswith(".pth"):
                with open(os.path.join(folder, name), "rb") as lines:
                    for line in map(os.fsdecode, lines):
                        if line.strip() and not line.startswith(("#", "import ", "import\\t")):
                            yield os.path.join(folder, line.rstrip())
    except OSError:
        pass


def redirect_paths():
    sys.path[:] = map(moved, sys.path)
    # Python has dropped the lines whose folder it cannot see.
    for folder in [path for path in sys.path if path.endswith("-packages")]:
        for path in listed_in(folder):
            if moved(path) != path and moved(path) not in sys.path:
                sys.path.append(moved(path))


def redirect_tables():
    """The hooks of setuptools and of the editables package look for a file before they offer it."""
    tables = [getattr(finder, "_redirections", {}) for finder in sys.meta_path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            tables += [getattr(module, "MAPPING", {}), getattr(module, "NAMESPACES", {})]
    for table in tables:
        for name, place in table.items():
            table[name] = list(map(moved, place)) if isinstance(place, list) else moved(place)


class Redirect:
    """Catches what any other hook finds in the checkout."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1:]:
            if not hasattr(finder, "find_spec"):
                return None
            spec = finder.find_spec(name, path, target)
            if spec is None:
                continue
            if finder is PathFinder or moved(spec.origin) == spec.origin:
                return spec
            if not os.path.exists(moved(spec.origin)):
                raise ModuleNotFoundError("No module named %r in this worktree" % name, name=name)
            from importlib.util import spec_from_file_location

            return spec_from_file_location(name, moved(spec.origin))


def run_shadowed():
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


redirect_paths()
redirect_tables()
sys.meta_path.insert(0, Redirect)
run_shadowed()
`;
