"""`eval-tree`: one native tree, outside any policy."""
