- name: an import from a lower layer, or from one's own
  settings: &order {order: [app/web/**, [app/orders/**, app/users/**], app/db/**]}
  before: &files {app/web/views.py: "", app/orders/cart.py: "", app/users/names.py: "", app/db/rows.py: ""}
  after: {app/orders/new.py: "import os\nfrom app.db import rows\nfrom . import cart\n"}
  expect: {layers.order: pass}
- name: an import from above
  settings: *order
  before: *files
  after: {app/db/rows.py: "def f():\n    from ..web import views\n"}
  expect: {layers.order: fail}
- name: an import from a sibling
  settings: *order
  before: *files
  after: {app/orders/cart.py: "import app.users.names\n"}
  expect: {layers.order: fail}
- name: an old violation
  settings: *order
  before: {<<: *files, app/db/rows.py: "from app.web import views\n"}
  after: {app/db/rows.py: "import os\nfrom app.web import views\n"}
  expect: {layers.order: existing}
- name: a forbidden package
  settings: &forbid {forbid: [{from: [app/**, "!app/db/**"], to: [sqlalchemy, app/web/**]}]}
  after: {app/a.py: "from sqlalchemy.orm import Session\n"}
  expect: {layers.forbid: fail}
- name: a forbidden folder
  settings: *forbid
  before: *files
  after: {app/a.py: "from .web import views\n"}
  expect: {layers.forbid: fail}
- name: a package with a longer name, and a file that may use it
  settings: *forbid
  after: {app/a.py: "import sqlalchemy_utils\n", app/db/b.py: "import sqlalchemy\n"}
  expect: {layers.forbid: pass}
- name: a circle
  settings: {cycles: false}
  before: {a.py: "import b\n", b.py: "import c\n", c.py: ""}
  after: {c.py: "import a\n"}
  expect: {layers.cycles: fail}
- name: an old circle
  settings: {cycles: false}
  before: {a.py: "import b\n", b.py: "import a\n"}
  after: {a.py: "import os\nfrom b import f\n"}
  expect: {layers.cycles: existing}
- name: a circle that only a type checker sees
  settings: {cycles: false}
  before: {a.py: "import b\n"}
  after: {b.py: "if TYPE_CHECKING:\n    import a\n"}
  expect: {layers.cycles: pass}
