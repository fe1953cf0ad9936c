"""The least that Python can do for the ten checks: two git calls and no YAML parser. Run it inside the repository.

It checks the staged records, or with --all every record. It is a yardstick, and reads only the flat headers
that records.py writes.
"""

import re
import subprocess
import sys

NAMES = {"id", "title", "status", "date", "owner", "tags", "supersedes"}
STATES = {"proposed", "accepted", "rejected", "deprecated", "superseded"}
is_id = re.compile(r"ADR-[0-9]{5}").fullmatch
is_date = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}").fullmatch
is_team = re.compile(r"team-[a-z-]+").fullmatch


def git(command, feed=None):
    return subprocess.check_output(["git", *command.split()], input=feed)


def every_blob():
    for row in git("ls-files --stage -z -- docs/adr").split(b"\0")[:-1]:
        about, _, path = row.partition(b"\t")
        yield path, about.split()[1]


def staged_blobs():
    words = iter(git("diff-index --cached -z --diff-filter=AM HEAD -- docs/adr").split(b"\0")[:-1])
    for about in words:
        yield next(words), about.split()[3]


def read_fields(header):
    fields = {}
    for line in header.decode().splitlines():
        name, _, value = line.partition(": ")
        fields[name] = value[1:-1].replace(",", " ").split() if value.startswith("[") else value.strip('"')
    return fields


def faults(fields):
    tags = fields.get("tags", ())
    if not fields.keys() >= NAMES:
        yield "a field is missing"
    if not fields.keys() <= NAMES:
        yield "a field is unknown"
    if not is_id(fields.get("id", "")):
        yield "the id is malformed"
    if not 5 <= len(fields.get("title", "")) <= 80:
        yield "the title is too short or too long"
    if fields.get("status") not in STATES:
        yield "the status is unknown"
    if not is_date(fields.get("date", "")):
        yield "the date is malformed"
    if not is_team(fields.get("owner", "")):
        yield "the owner is not a team"
    if not tags:
        yield "there is no tag"
    if len(set(tags)) < len(tags):
        yield "a tag is repeated"
    if not all(map(is_id, fields.get("supersedes", ()))):
        yield "a superseded id is malformed"


def main():
    listed = every_blob() if "--all" in sys.argv else staged_blobs()
    blobs = {path: oid for path, oid in listed if path.endswith(b".md")}
    stream = git("cat-file --batch --buffer", b"".join(oid + b"\n" for oid in blobs.values()))
    status, end = 0, -1
    for path in blobs:
        start = stream.index(b"\n", end + 1) + 1
        end = start + int(stream[end + 1 : start].split()[2])
        close = stream.find(b"\n---\n", start, end)
        is_fenced = close > 0 and stream.startswith(b"---\n", start)
        for fault in faults(read_fields(stream[start + 4 : close]) if is_fenced else {}):
            print(f"{path.decode()}: {fault}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
