"""The one comment that the gate keeps on a pull request."""

from __future__ import annotations

from collections.abc import Callable

from socratic_gate.evidence.forge.api import Api
from socratic_gate.evidence.unknown import Unknown
from socratic_gate.structs import Struct
from socratic_gate.syntax.data.foreign import at

_MARK = "<!-- socratic-gate -->"


class Comments(Struct, kw_only=True):
    """Those of one pull request, with all in which the forges differ."""

    api: Api
    # The path that lists and adds them, and the one under which each is edited, by its id.
    path: str
    edit_path: str
    edit_method: str
    # The keys that lead to a comment's author, and what they give for the token's own account.
    author_keys: tuple[str, str]
    own_account: Callable[[], object]
    # In bytes, safely under the forge's limit.
    room: int
    remedy: str

    def keep(self, text: str) -> None:
        """Add the gate's comment, or bring it up to date. Raises Unknown if the forge will not have it."""
        api, body = self.api, f"{_MARK}\n{text}".strip()
        if not api.has_token:
            raise Unknown("unreadable", "there is no token")
        account = self.own_account()
        if account is None:
            raise Unknown("unreadable", f"{api.what} did not say whose the token is")
        # Anyone can copy the mark, and a token that may write comments may edit those of others too.
        own = [
            each
            for each in api.items(self.path, self.remedy)
            if at(each, *self.author_keys) == account and str(each.get("body")).startswith(_MARK)
        ]
        if not own:
            api.send("POST", api.url + self.path, {"body": body})
        # Two jobs that ran at once may each have added one.
        for each in (each for each in own if each["body"] != body):
            api.send(self.edit_method, f"{api.url}{self.edit_path}/{each.get('id')}", {"body": body})
