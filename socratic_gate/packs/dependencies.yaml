version: 1
about: A new dependency, a new source of packages, or a version that goes down needs confirming.

settings:
  paths:
    about: Globs for the manifests, and for the files that name registries.
    form: glob
    default:
      - "**/{package.json,pnpm-workspace.yaml,.npmrc,.yarnrc,.yarnrc.yml,bunfig.toml}"
      - "**/{pyproject.toml,Pipfile,uv.toml,setup.cfg,setup.py}"
      - "**/{*requirements*,requirements/**/*,constraints*,*-constraints}.{txt,in}"
      - "**/{Cargo.toml,.cargo/config.toml,go.mod,go.work,pom.xml}"
  exclude:
    about: Globs for manifests that are not the project's own.
    form: glob
    default:
      - "**/{node_modules,vendor,third_party,fixtures,__fixtures__,testdata,*cookiecutter.*}/**"
      - "**/src/{it,test/resources,main/resources}/**"
      - "**/{README,LICENSE,CMakeLists}*"
  allow:
    about: Globs for the names of packages that may be added without confirming, such as `@types/*`.
    form: glob
    default: []

define:
  is_ours(path): glob(path, data.paths) and not glob(path, data.exclude)
  # A link's target is checked where it stands.
  is_manifest: is_ours(file.path) and file.mode != "120000"
  is_in_use(dependency): dependency.is_new and any(is_ours(path) for path in dependency.old_manifests)

rules:
  new:
    message: "{dependency} is a new dependency"
    why: A dependency runs with the project's rights, and a name that is one letter off may be someone else's.
    each: file
    severity: confirm
    for: {dependency: unique(dependencies(file))}
    when: is_manifest and not glob(dependency, data.allow) and not is_in_use(dependency)
    forbid: dependency.is_new
    fix: check that {dependency} is the package that you mean and that it is needed, or take it out
    bad: {requirements.txt: reqeusts>=2}

  source:
    message: "{source} is a new source of packages"
    why: Whoever controls a source decides what code a familiar name installs.
    each: file
    severity: confirm
    for: {source: package_sources(file)}
    when: is_manifest
    let: {earlier_sources: old_package_sources(file)}
    require: source in earlier_sources
    fix: check that the project trusts it, or take the package from where it came before
    bad: {package.json: '{"dependencies": {"ms": "github:stranger/ms"}}'}

  downgrade:
    message: '{dependency} goes down from {dependency.old_versions} to {dependency.versions if dependency.versions != "" else "any version"}'
    why: An older version brings back the faults that were mended since, and is often the slip of a merge.
    each: file
    severity: confirm
    for: {dependency: dependencies(file)}
    when: is_manifest
    forbid: dependency.goes_down
    fix: ask for {dependency.old_versions} again, unless the older version is needed
