- name: a new migration
  before: &first {migrations/001_users.sql: "create table users (id int);\n"}
  after: {migrations/002_email.sql: "alter table users add email text;\n"}
  expect: {migrations.unchanged: pass}
- name: an edit
  before: *first
  after: {migrations/001_users.sql: "create table users (id bigint);\n"}
  expect: {migrations.unchanged: fail}
- name: a deletion
  before: *first
  after: {migrations/001_users.sql: null}
  expect: {migrations.unchanged: fail}
- name: a move out of the folder
  before: *first
  after: {migrations/001_users.sql: null, old/001_users.sql: "create table users (id int);\n"}
  expect: {migrations.unchanged: fail}
- name: a move into it
  before: {drafts/001_users.sql: "create table users (id int);\n"}
  after: {drafts/001_users.sql: null, migrations/001_users.sql: "create table users (id int);\n"}
  expect: {migrations.unchanged: pass}
- name: the tool's own files may change
  before: {app/migrations/env.py: "offline = True\n"}
  after: {app/migrations/env.py: "offline = False\n"}
  expect: {migrations.unchanged: pass}
- name: a guide is no migration
  before: {docs/migrations/v2.md: "Teh guide\n"}
  after: {docs/migrations/v2.md: "The guide\n"}
  expect: {migrations.unchanged: pass}
- name: one version, spelt in two ways
  before: {db/migration/V2_1__users.sql: a}
  after: {db/migration/V02.1.0__orders.sql: b}
  expect: &taken {migrations.unique: fail}
- {name: Rails, before: {db/migrate/12_users.rb: a}, after: {db/migrate/012_orders.rb: b}, expect: *taken}
- {name: golang-migrate, after: {migrations/2_a.up.sql: a, migrations/2_b.up.sql: b}, expect: *taken}
- {name: goose, after: {migrations/2_a.sql: "-- +goose Up\na", migrations/2_b.sql: "-- +goose Up\nb"}, expect: *taken}
- name: numbers that the tools accept
  before: {db/migration/V2__users.sql: a, db/migration/V3__a.sql: d, db/migration/V3__b.sql: e, app/migrations/0002_a.py: f}
  after:
    db/migration/V2.1__orders.sql: b
    db/migration/V20__items.sql: c
    db/migration/U2__users.sql: g
    db/migration/mysql/V2__users.sql: h
    app/migrations/0002_b.py: i
    migrations/2_a.up.sql: j
    migrations/2_a.down.sql: k
  expect: {migrations.unique: pass}
