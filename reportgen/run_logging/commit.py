"""The state of the git repository that the script runs in."""

import subprocess

# With no optional lock, parallel trials do not get in the way of each other or of the user's own git.
_STATUS = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
_COMMIT_LINE = "# branch.oid "


def current_commit() -> tuple[str | None, bool | None]:
    """The commit, and whether tracked files differ from it. Both are None where there is no commit."""
    try:
        done = subprocess.run([*_STATUS, "--no-ahead-behind"], capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return None, None
    lines = done.stdout.decode(errors="replace").splitlines()
    commit = next((line.removeprefix(_COMMIT_LINE) for line in lines if line.startswith(_COMMIT_LINE)), None)
    if commit in (None, "(initial)"):
        return None, None
    return commit, any(not line.startswith("#") for line in lines)
