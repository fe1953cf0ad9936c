version: 1
about: A database migration that has reached the target never changes.

settings:
  paths:
    about: Globs for the migrations.
    form: glob
    default:
      - "**/{migrations,Migrations,db/migrate,db/migration,alembic/versions}/**"
      # What migration tools keep beside the migrations, and rewrite.
      - "!**/{README*,__init__.py,env.py,script.py.mako,alembic.ini,max_migration.txt,.gitkeep,.keep}"
      - "!**/{atlas.sum,migration_lock.toml,meta/_journal.json,R__*.sql,*ModelSnapshot.cs}"

rules:
  unchanged:
    message: a migration that is on the target is {file.status}
    why: Databases that have run a migration never run it again, so an edit leaves them different from new ones.
    each: file
    when: has(file.old_path) and glob(file.old_path, data.paths)
    forbid: file.status in ["modified", "renamed", "deleted"]
    fix: restore {file.old_path} as it is on the target, and make the change in a new migration
