"""Rules on Terraform, Dockerfiles and scripts, most of them taken from the manual and tried on awkward spellings."""

import json
import re

import pytest
import yaml
from repos import POLICY, ROOT, Repo

OTHER_RULES = """
rules:
  pinned-modules:
    paths: "**/*.tf"
    for: {module: 'blocks(file.data, "module")'}
    when: not starts_with(module.source, "./", "../")
    require: has(module.version) or "?ref=" in module.source or "&ref=" in module.source
  tagged-buckets:
    paths: "**/*.tf"
    for: {bucket: 'blocks(file.data, "resource", "aws_s3_bucket")'}
    require: has(get(bucket.tags, {}))
  pinned-base:
    paths: "**/{Dockerfile,*.Dockerfile}"
    for: {stage: file.data.stages}
    when: has(stage.image)
    require: has(image(stage.image).digest)
"""
MANUAL = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("data.md", "recipes.md"))
BLOCKS = [OTHER_RULES, *re.findall(r"^```yaml\n(rules:.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)]


def rule_named(name):
    return yaml.safe_load(next(block for block in BLOCKS if f"\n  {name}:\n" in block))["rules"][name]


def group(body):
    return f'resource "aws_security_group" "a" {{\n{body}\n}}\n'


def runs(*texts):
    return [f"FROM a:1\n{text}\n" for text in texts]


def step(script):
    return yaml.safe_dump({"jobs": {"a": {"steps": [{"uses": "b"}, {"run": script}]}}})


DIGEST = "sha256:" + "ab" * 32
# Of each rule: a path, and files that fail, that pass and that are unknown.
CASES = {
    "no-ingress-from-everywhere": (
        "tf",
        [
            group('ingress {\ncidr_blocks = [\n"10.0.0.0/8", # ours\n"0.0.0.0/0",\n]\n}'),
            group('dynamic "ingress" {\nfor_each = var.ports\ncontent { ipv6_cidr_blocks = ["::/0"] }\n}'),
            group('ingress = [{ "cidr_blocks" : ["0.0.0.0\\u002f0"] }]'),
            'resource aws_security_group_rule a {\ntype = "ingress"\ncidr_blocks = [("0.0.0.0/0")]\n}',
            'resource "aws_vpc_security_group_ingress_rule" "a" { cidr_ipv4 = "0.0.0.0/0" }',
        ],
        [
            group('/* ingress { cidr_blocks = ["0.0.0.0/0"] } */\negress { cidr_blocks = ["0.0.0.0/0"] }'),
            group('description = <<E\ningress { cidr_blocks = ["0.0.0.0/0"] }\nE'),
            group('dynamic "egress" {\ncontent { cidr_blocks = var.all }\n}'),
            "",
        ],
        [
            group("ingress { cidr_blocks = var.ranges }"),
            group('ingress { cidr_blocks = ["${var.net}/8"] }'),
            group("ingress = var.rules"),
            group("ingress = [local.rule]"),
            group("ingress {"),
        ],
    ),
    "has-tags": (
        "tf",
        ['resource "aws_instance" "a" {\n# tags = local.tags\nroot_block_device { tags = { a = 1 } }\n}'],
        ['resource "aws_instance" "a" { tags = merge(local.tags, {}) }', 'data "aws_instance" "a" {}'],
        ['resource "aws_instance" "a" {\ntags = {}\ntags = {}\n}'],
    ),
    "tagged-buckets": (
        "tf",
        ['resource "aws_s3_bucket" "a" {}', 'resource "aws_s3_bucket" "a" { tags = null }'],
        ["resource aws_s3_bucket a { tags = var.tags }", 'resource "aws_s3_bucket_policy" "a" {}'],
        [],
    ),
    "pinned-modules": (
        "tf",
        [
            'module "a" {\nsource = "a/b/aws"\n// version = "1.0.0"\n}',
            'module "a" { source = "git::https://a.test/b" }',
        ],
        ['module "a" { source = "../a" }', 'module "a" { source = "git::https://a.test/b?depth=1&ref=v1" }'],
        ['module "a" { source = local.source }'],
    ),
    "not-root": (
        "Dockerfile",
        runs("USER app\nFROM b:1", 'USER app\nuser "root"', "USER \\\n# app\n  0:1", "RUN <<E\nUSER app\nE", "USER $U"),
        runs("USER root\nFROM b:1\n  User app:0", "USER app\n# USER root", "USER app\nRUN echo \\\nUSER root"),
        runs("USR app"),
    ),
    "no-piped-download": (
        "Dockerfile",
        runs(
            "run a && /usr/bin/curl -s x 2>&1 \\\n  # note\n\n  | sudo -E bash -",
            'RUN ["sh", "-c", "curl x|sh"]',
            "RUN --network=host <<-E\n\tset -e\n\tcurl x |\n\t  tee log | sh\n\tE",
            "RUN <<E\n#!/usr/bin/env bash\ncurl x | sh\nE",
            "RUN bash <<'E'\n(sudo wget -O- x && echo) | (cd /tmp && env A=1 sh)\nE",
        )
        + ["# escape=`\nFROM a:1\nRUN curl x `\n | sh\n"],
        runs(
            "RUN curl x | sha256sum && echo 'curl x | sh' # curl x | sh",
            "RUN curl x || sh",
            "RUN curl x && cat y 2>&1 | sh",
            'RUN ["curl", "x", "|", "sh"]',
            "RUN cat <<E > README\ncurl x | sh\nE",
            "RUN <<E\n#!/usr/bin/env python3\nprint(curl | sh)\nE",
        ),
        runs("RUN curl 'x | sh"),
    ),
    "tagged-image": (
        "Dockerfile",
        ["from --platform=linux/arm64 a.test:5000/b as c", "ARG T\nFROM a:${T:-latest}", 'ARG A="b" C=$A\nFROM $C'],
        [
            "FROM a:1 AS Build\nFROM build\nFROM scratch",
            f"FROM a@{DIGEST}",
            "ARG T=1\nFROM a:1\nARG T=latest\nFROM b:$T",
        ],
        ["ARG BASE\nFROM $BASE", "FROM a:${T}"],
    ),
    "pinned-base": (
        "Dockerfile",
        [f"FROM a:1\n# @{DIGEST}"],
        [f"FROM a:${{T}}@{DIGEST} AS b\nFROM b", f"ARG A=a@{DIGEST}\nFROM ${{A}}"],
        ["FROM a:$T"],
    ),
    "no-sudo": (
        "yml",
        [step("if [ ${{ inputs.a == 'b c' }} ]; then\n  sudo a ${{ format('{0}', b) }}\nfi")],
        [step("echo '${{ a['b'] }}' sudo\nfor a in ${{ a || b }}; do :; done")],
        [step("if (a) { b } else { c }")],
    ),
}


def judged(repo, rules, files):
    repo.policy(yaml.safe_dump({"rules": rules}, sort_keys=False))
    repo.stage(files)
    return repo.check()["findings"]


def without_examples(name, **keys):
    return {name: {key: value for key, value in rule_named(name).items() if key not in ("bad", "good")} | keys}


@pytest.mark.parametrize("name", CASES)
def test_a_rule_on_awkward_spellings(repo, name):
    suffix, *groups = CASES[name]
    files, expected = {}, {}
    for outcome, texts in zip(("fail", None, "unknown"), groups, strict=True):
        for number, text in enumerate(texts):
            files[path := f".github/workflows/{outcome}{number}.{suffix}"] = text
            expected |= {path: outcome} if outcome else {}
    assert {each["path"]: each["outcome"] for each in judged(repo, without_examples(name), files)} == expected


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("no-ingress-from-everywhere", "a.tf", group('/* 😀 */ ingress { cidr_blocks = ["😀", «"0.0.0.0/0"] }')),
        ("no-piped-download", "Dockerfile", "FROM a:1\nRUN echo 😀 \\\n # 😀\n && echo 😀 && «curl x | sh\n"),
        ("no-piped-download", "Dockerfile", "FROM a:1\nRUN <<-E\n\techo 😀\n\t«curl x | sh\n\tE\n"),
        ("no-piped-download", "Dockerfile", 'FROM a:1\nRUN ["sh", "-c", "echo 😀; «curl x | sh"]\n'),
        ("tagged-image", "Dockerfile", "# 😀\n  FROM \\\n  --platform=😀 «node\n"),
        (
            "no-sudo",
            ".github/workflows/a.yml",
            "jobs:\n a:\n  steps:\n  - run: |\n     a\n     b ${{ '😀' }}; «sudo c\n",
        ),
    ],
)
def test_a_finding_points_at_the_fault_however_the_file_is_saved(repo, name, path, text):
    above = text.partition("«")[0].split("\n")
    text = text.replace("«", "")
    files = {f"a/{path}": text, f"b/{path}": "\ufeff" + text.replace("\n", "\r\n")}
    found = judged(repo, without_examples(name, paths="{a,b}/**"), files)
    assert [(each["line"], each["column"]) for each in found] == [(len(above), len(above[-1]) + 1)] * 2


HCL = """\
e = var.a
same = var.a
list = ["a", var.a]
object = { (var.k) = 1 }
plain = { a = [1] }
r "x/y" "b" {
  dynamic "d" {
    content { n = 1 }
  }
}
r "z" {}
"""
TRUTHS = {
    'has(d.e) and kind(get(d.e, 1)) == "expression" and text(d.e) == "var.a"': True,
    '"a" in d.list and len(d.list) == 2 and kind(d.object) == "expression"': True,
    'nested(d.plain, "a") == [1]': True,
    '[labels(b) for b in blocks(d, "r")] == [["x/y", "b"], ["z"]]': True,
    'len(blocks(d, "r", "*", "*")) == 1 and len(blocks(d, "r", ["z", "x*"])) == 2': True,
    'blocks(d.r[0], "*")[0].n == 1 and labels(blocks(d.r[0], "dynamic")[0]) == ["d"]': True,
    'parse("a \\"b\\" {}", "hcl") == parse("a \\"c\\" {}", "hcl")': False,
    'image("a.test:1/b/c:2").registry == "a.test:1" and image("a/b").name == "a/b"': True,
    'has(image("a/b:1").registry) or has(image("${R}/b").tag)': False,
    'shell_commands("cat <<E | sh\\na\\nE")[0].piped_to.name == "sh"': True,
    **dict.fromkeys(
        [
            *("d.e", 'd.e == "var.a"', "d.e != 1", "d.e == d.same", "d.e < d.same", '"v" in d.e', 'd.e in ["a"]'),
            *('"b" in d.list', "d.list == d.list", "d.list != d.plain.a", "any(true for x in d.e)", "len(d.e) > 0"),
            *("has(d.e.a)", "has(d.e[0])", "has(d.object.a)", 'has(nested(d, "q"))', 'has(nested([d.e], "q"))'),
            *("fits(d.e, {})", "fits(d.list, {})", "fits([d.e], {})", "has(key_paths(d))", "has(keys(d.e))"),
            *("has(unique([d.e]))", 'has(d.e + "a")', 'has(join(d.list, ""))', 'matches(d.e, "v")', "gt(d.e, 1)"),
            *("has(number(d.e))", "has(version(d.e))", "has(image(d.e))", "has(d.r[0].d)", 'has(blocks(d, "e"))'),
            *('has(blocks(parse("{}", "json"), "r"))', 'has(image("a b"))', 'has(image("${R}/b").registry)'),
        ]
    ),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    repo = Repo.init(tmp_path_factory.mktemp("hcl") / "repo")
    rules = {f"r{n}": {"paths": "a.tf", "let": {"d": "file.data"}, "require": each} for n, each in enumerate(TRUTHS)}
    return {each["rule"]: each["outcome"] for each in judged(repo, rules, {"a.tf": HCL})}


@pytest.mark.parametrize("condition", TRUTHS)
def test_nothing_is_known_of_an_expression_but_its_text(outcomes, condition):
    expected = {True: None, False: "fail", None: "unknown"}[TRUTHS[condition]]
    assert outcomes.get(f"r{list(TRUTHS).index(condition)}") == expected


def test_an_old_fault_is_known_by_its_blocks_labels(repo):
    repo.commit({"moved.tf": "resource aws_s3_bucket a {}\n", "swapped.tf": "resource aws_s3_bucket a {}\n"})
    files = {
        "moved.tf": "resource b c {}\nresource aws_s3_bucket a {}\n",
        "swapped.tf": "resource aws_s3_bucket b {}\n",
    }
    found = judged(repo, without_examples("tagged-buckets", existing="allow"), files)
    assert [each["path"] for each in found if each["outcome"] == "fail"] == ["swapped.tf"]


def test_an_edit_sets_a_literal_and_leaves_an_expression(repo):
    def setting(paths, items, place, value):
        edit = {"set": place, "to": json.dumps(value)}
        return {
            "paths": paths,
            "for": {"x": items},
            "require": f'get({place}, "") == {json.dumps(value)}',
            "edit": edit,
        }

    rules = {
        "acl": setting("*.tf", 'blocks(file.data, "r")', "x.acl", 'a"${b}'),
        "base": setting("Dockerfile", "file.data.stages", "x.image", "b:2"),
    }
    before = 'r {\n  acl = "x" # why\n}\nr {\n  acl = <<E\nx\nE\n}\nr {\n  other = 1\n}\n'
    files = {"a.tf": before, "b.tf": "r { acl = var.a }\n", "Dockerfile": "FROM a:1 AS c\n"}
    repo.commit({POLICY: yaml.safe_dump({"rules": rules})})
    repo.stage(files)
    repo.gate("fix")
    acl = 'acl = "a\\"$${b}"'
    files["a.tf"] = f"r {{\n  {acl} # why\n}}\nr {{\n  {acl}\n}}\nr {{\n  other = 1\n  {acl}\n}}\n"
    assert {path: (repo.path / path).read_text() for path in files} == files | {"Dockerfile": "FROM b:2 AS c\n"}


def test_a_template_is_named_with_the_way_to_leave_it_out(repo):
    files = {
        "chart/templates/a.yaml": "a:\n  b: {{ .Release.Name }}\n",
        "b.yaml": "{{- if .Values.on }}\na: 1\n{{- end }}\n",
        "broken.yaml": 'a: "{{ b }}"\nc: ${{ d }}: [\n',
    }
    repo.policy("rules:\n  r: {paths: '**/*.yaml', require: has(file.docs)}")
    repo.stage(files)
    said = {each["path"]: json.dumps(each) for each in repo.check()["findings"] if each["outcome"] == "unknown"}
    assert {path for path in files if "is a template" in said[path]} == {"chart/templates/a.yaml", "b.yaml"}
    assert "!**/templates/**" in said["chart/templates/a.yaml"]
    assert "!b.yaml" in said["b.yaml"]
