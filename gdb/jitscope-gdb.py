"""Java frames and locals in GDB. Load it with `source jitscope-gdb.py`."""


def _load_jitscope() -> None:
    import importlib
    import sys
    from pathlib import Path

    here = Path(__file__).absolute().parent
    # In a checkout, the extension is in the tree that scripts/build makes.
    folders = [str(here), str(here.parent / "build" / "gdb")]
    sys.path[:0] = folders
    try:
        importlib.import_module("jitscope_gdb.plugin").load()
    except ImportError as error:
        sys.stderr.write(f"jitscope: cannot load: {error}. Build or install jitscope first\n")
    finally:
        del sys.path[: len(folders)]


_load_jitscope()
del _load_jitscope
