version: 1
about: A database migration that has reached the target never changes, and no other takes its number.

settings:
  paths:
    about: Globs for the migrations.
    form: glob
    default:
      - "**/{migrations,Migrations,db/migrate,db/migration,alembic/versions}/**"
      # What migration tools keep beside the migrations, and rewrite.
      - "!**/{README*,__init__.py,env.py,script.py.mako,alembic.ini,.gitkeep,.keep}"
      - "!**/{atlas.sum,migration_lock.toml,meta/_journal.json,R__*.sql,*ModelSnapshot.cs}"
      # A guide to upgrading.
      - "!**/*.{md,mdx,markdown,rst,adoc,txt,png,jpg,jpeg,gif,svg,webp}"

define:
  # Flyway, golang-migrate, Rails, Ecto, goose and dbmate refuse two with one number. Others, such as Django, do not.
  must_be_unique(f): >-
    matches(f.path, "(?:\A|/)(?:V[\d._]+__[^/]*\.(?:sql|java|kt)|\d+_[^./]*\.(?:up\.sql|exs)|db/migrate/\d+_[^/]*\.rb)\z")
    or (matches(f.name, "\A\d+_.*\.sql\z") and matches(f.text, "(?m)^-- *(?:\+goose Up|migrate:up)"))
  # To Flyway, 2_1, 02.1 and 2.1.0 are one version.
  number_of(f): >-
    join([part for written in find_all(f.name, "\AV([\d._]+?)(?:[._]0+)*__") + find_all(f.name, "\A(\d+)_")
          for part in find_all(written, "0*(\d+)")], ".")

rules:
  unchanged:
    message: a migration that is on the target is {file.status}
    why: Databases that have run a migration never run it again, so an edit leaves them different from new ones.
    each: file
    when: has(file.old_path) and glob(file.old_path, data.paths)
    forbid: file.status in ["modified", "renamed", "deleted"]
    fix: restore {file.old_path} as it is on the target, and make the change in a new migration

  unique:
    message: "{others[0].name} already has the number {number_of(file)}"
    why: The migration tool refuses to run while two migrations have one number.
    each: file
    let:
      others: >-
        [other for other in tracked(literal(sibling(".")) + "/*" + replace(number_of(file), ".", "*") + "*")
         if other.dir == file.dir and other.path != file.path and number_of(other) == number_of(file) and must_be_unique(other)]
    when: >-
      file.status != "deleted" and get(file.old_path, "") != file.path and glob(file.path, data.paths) and must_be_unique(file)
    forbid: others
    fix: give {file.name} a number that comes after the others
    bad: {db/migration/V2__users.sql: a, db/migration/V2__orders.sql: b}
