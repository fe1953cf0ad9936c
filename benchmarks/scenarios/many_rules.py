"""A policy of 500 rules, of which five apply, against one of just those five."""

from collections.abc import Iterator

from workshop import Comparison, Workshop

APPLYING = ("has(doc.owner)", "len(doc.title) >= 5", 'doc.status != "draft"', "len(doc.tags) > 0", "file.size < 100000")


def policy(idle: int) -> str:
    rules = [f"adr-{n}: {{each: adr, require: '{condition}'}}" for n, condition in enumerate(APPLYING)]
    for n in range(idle):
        when, each, require = [
            (f'changed("services/s{n}/**")', "commit", f'changed("docs/s{n}/*.md") or trailers("Skip-Docs")'),
            (f'glob(file.path, "lib/m{n}/**/*.{{py,pyi}}")', "file", f'not matches(file.text, "TODO\\(m{n}\\)")'),
            (f'doc.owner == "team-{n}"', "adr", f'"area-{n}" in doc.tags and doc.status in ["accepted", "proposed"]'),
        ][n % 3]
        rules.append(f"idle-{n}: {{why: Its team asked for it., each: {each}, when: '{when}', require: '{require}'}}")
    return "version: 1\ndocuments: {adr: {paths: docs/adr/*.md}}\nrules:\n" + "".join(f"  {rule}\n" for rule in rules)


def comparisons(shop: Workshop) -> Iterator[Comparison]:
    few = shop.check(shop.repo(policy(0)))._replace(label="5 rules")
    yield Comparison("500 rules, of which five apply", shop.check(shop.repo(policy(495))), few, 1.5)
