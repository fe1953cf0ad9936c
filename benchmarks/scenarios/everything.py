"""Every record, by `check --all`."""

from collections.abc import Iterator

from workshop import Comparison, Workshop, policy


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    repo = shop.repo(policy("ten-checks"))
    floor = shop.floor(repo, "--all")
    yield Comparison("`check --all`, warm", shop.check(repo, "--all"), floor, 3, max_mebibytes=150)
    yield Comparison("`check --all`, cold", shop.check(repo, "--all", cold=True), floor, 6, max_mebibytes=150)
