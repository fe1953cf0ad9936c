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
