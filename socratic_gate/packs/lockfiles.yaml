version: 1
about: A manifest and the lockfile beside it change together.

settings:
  lockfiles:
    about: For each manifest's name, the names that its lockfile may have.
    form: map of lists
    default:
      package.json: [package-lock.json, npm-shrinkwrap.json, yarn.lock, pnpm-lock.yaml, bun.lock, bun.lockb]
      pyproject.toml: [uv.lock, poetry.lock, pdm.lock]
      Pipfile: [Pipfile.lock]
      Cargo.toml: [Cargo.lock]
      go.mod: [go.sum]
      Gemfile: [Gemfile.lock]
      composer.json: [composer.lock]
      mix.exs: [mix.lock]
      pubspec.yaml: [pubspec.lock]

rules:
  updated:
    message: a manifest changed, and its lockfile did not
    why: Installs follow the lockfile, so a dependency that is changed only in the manifest is not the one that runs.
    each: branch
    severity: confirm
    require:
      every: manifest
      in: modified("**")
      holds:
        every: lockfile
        in: get(data.lockfiles[manifest.name], [])
        holds:
          if: exists(repo_path("./" + manifest.dir + "/" + lockfile))
          then: {some: file, in: files, holds: file.name == lockfile and file.dir == manifest.dir}
    fix: run the package manager's install or lock command, and commit the lockfile

  kept:
    message: a lockfile is deleted
    why: Without its lockfile, every install may pick different versions.
    each: file
    when: file.status == "deleted"
    require:
      every: manifest
      in: keys(data.lockfiles)
      holds:
        if: file.name in data.lockfiles[manifest] and exists(sibling(manifest))
        then: {some: lockfile, in: "data.lockfiles[manifest]", holds: exists(sibling(lockfile))}
    fix: restore {file.path}, or commit the lockfile that replaces it
