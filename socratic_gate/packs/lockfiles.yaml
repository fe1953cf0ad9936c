version: 1
about: A lockfile holds what its manifests ask for.

settings:
  lockfiles:
    about: For each manifest's name, the names that its lockfile may have.
    form: map of lists
    default:
      package.json: [package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock, bun.lockb]
      pnpm-workspace.yaml: [pnpm-lock.yaml]
      .yarnrc.yml: [yarn.lock]
      pyproject.toml: [uv.lock, poetry.lock, pdm.lock]
      uv.toml: [uv.lock]
      Pipfile: [Pipfile.lock]
      Cargo.toml: [Cargo.lock]
      go.mod: [go.sum, go.work.sum]
      Gemfile: [Gemfile.lock]
      composer.json: [composer.lock]
      mix.exs: [mix.lock]
      pubspec.yaml: [pubspec.lock]

define:
  lockfiles(manifest): lockfiles_of(manifest, data.lockfiles[manifest.name])
  # The manifests beside a changed lockfile, which the change does not touch.
  left_alone: >-
    [read(path) for path in unique([each.dir + "/" + name for each in files for name in data.lockfiles
    if each.name in data.lockfiles[name]]) if exists(path) and read(path).status == "unchanged"]

rules:
  updated:
    message: '{lockfile.path} does not follow {manifest.path}: {join(locked_changes(manifest, lockfile), ", ")}'
    why: Installs follow the lockfile, so a dependency that is changed only in the manifest is not the one that runs.
    each: branch
    severity: confirm
    for:
      manifest: "[each for each in files if each.name in data.lockfiles] + left_alone"
      lockfile: lockfiles(manifest)
    forbid: locked_changes(manifest, lockfile)
    fix: run the package manager's install or lock command, and commit {lockfile.path}

  kept:
    message: a lockfile is deleted
    why: Without its lockfile, every install may pick different versions.
    each: file
    let:
      manifests: "[read(sibling(name)) for name in data.lockfiles if file.name in data.lockfiles[name] and exists(sibling(name))]"
    when: file.status == "deleted" and has(manifests)
    require: any(lockfiles(manifest) for manifest in manifests)
    fix: restore {file.path}, or commit the lockfile that replaces it
