"""Elaboration: the conversion of parsed atoms to terms and statements, given the declarations in scope.

In inference mode (`NameScope.infer` is set, as for documents), undeclared names are inferred and unsupported notation
becomes a placeholder. Otherwise both are errors.
"""
