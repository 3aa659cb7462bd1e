"""What to try in place of a top-level statement that failed, where only a part of it can be at fault."""

import ast
import copy

from grader.sandbox.program import GUARDED_DEFAULT

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def lenient(node: ast.stmt) -> ast.stmt | None:
    """A definition that survives a failing default value or class attribute. None if it has neither."""
    if isinstance(node, FUNCTIONS):
        given = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        if all(isinstance(each, ast.Constant) for each in given):
            return None
        function = copy.copy(node)
        function.args = copy.copy(node.args)
        function.args.defaults = list(map(_guarded, node.args.defaults))
        function.args.kw_defaults = [each and _guarded(each) for each in node.args.kw_defaults]
        return function
    if isinstance(node, ast.ClassDef):
        body = [_attempted(each) if _computes(each) else lenient(each) or each for each in node.body]
        if body != node.body:
            kind = copy.copy(node)
            kind.body = body
            return kind
    return None


def later_imports(node: ast.stmt) -> list[ast.stmt]:
    """Each import of a `try` that holds only imports, for where an earlier one is missing here."""
    if not isinstance(node, ast.Try) or not all(
        isinstance(x, ast.Import | ast.ImportFrom) for x in node.body
    ):
        return []
    retried: list[ast.stmt] = []
    for each in [one for whole in node.body for one in one_name_each(whole)][1:]:
        alias: ast.alias = vars(each)["names"][0]
        name = ast.Expr(ast.Name(alias.asname or alias.name.partition(".")[0], ast.Load()))
        retried.append(_attempted(ast.copy_location(name, each), instead=_attempted(each)))
    return retried


def one_name_each(node: ast.stmt) -> list[ast.stmt]:
    """`import a, b` as two statements, so that a missing `a` does not cost `b`."""
    if isinstance(node, ast.Import):
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [ast.copy_location(ast.ImportFrom(node.module, [one], node.level), node) for one in node.names]
    return [node]


def _computes(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.Expr) and not isinstance(node.value, ast.Constant)


def _guarded(default: ast.expr) -> ast.expr:
    thunk = ast.Lambda(ast.arguments([], [], None, [], [], None, []), default)
    call = ast.Call(ast.Name(GUARDED_DEFAULT, ast.Load()), [thunk], [])
    return ast.fix_missing_locations(ast.copy_location(call, default))


def _attempted(node: ast.stmt, instead: ast.stmt | None = None) -> ast.stmt:
    handler = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [instead or ast.Pass()])
    return ast.fix_missing_locations(ast.copy_location(ast.Try([node], [handler], [], []), node))
