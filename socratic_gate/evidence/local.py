"""What one clone remembers. It is kept in the git directory, where no clone, fetch or checkout can write."""

from __future__ import annotations

import json
import os
from typing import Any

from socratic_gate.errors import GateError
from socratic_gate.evidence.cache import replace_file


class LocalRecords:
    """A versioned JSON file of named records. Unlike the cache, a damaged one is an error: it held decisions."""

    def __init__(self, git_dir: str, name: str, version: int = 1) -> None:
        self.path = os.path.join(git_dir, "socratic-gate", f"{name}.json")
        self.version = version
        self.records: dict[str, Any] = {}
        try:
            with open(self.path, "rb") as stream:
                stored = json.load(stream)
            if stored["version"] > version:
                raise GateError(f"{self.path} was written by a newer socratic-gate", "upgrade, or delete the file")
            self.records = dict(stored["records"])
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError, KeyError, TypeError) as problem:
            raise GateError(f"{self.path} cannot be read: {problem}", "mend it, or delete it") from None

    def save(self) -> None:
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        replace_file(self.path, json.dumps({"version": self.version, "records": self.records}, indent=1).encode())
