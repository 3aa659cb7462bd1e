"""Generate the students' starter files from a rubric: signatures, conventions and nothing else."""

import json
import textwrap
from collections.abc import Iterator

from msgspec import Struct

from grader.adapter import handout
from grader.rubric.model import Rubric, Task
from grader.sandbox.protocol import Ref, Step


class _Function(Struct):
    # The parameters of each call that is made to it.
    calls: list[list[str]] = []
    notes: list[str] = []
    static: bool = False


def starter(rubric: Rubric) -> dict[str, bytes]:
    """Each file that students submit, with every function still to write."""
    files = {}
    for file in rubric.wanted:
        tasks = [task for task in rubric.tasks.values() if task.file == file]
        blocks = [
            f"{_docstring([rubric.title, f'Submit this file as {file}.'], '')}\n\nimport numpy as np",
            *_definitions(tasks),
        ]
        files[file] = (
            _notebook(blocks) if file.endswith(".ipynb") else "\n\n\n".join(blocks) + "\n"
        ).encode()
    return files


def _definitions(tasks: list[Task]) -> Iterator[str]:
    # By class, where the functions outside any class are under None.
    functions: dict[tuple[str | None, str], _Function] = {}
    attributes: dict[str, dict[str, None]] = {}
    for task in tasks:
        steps = {step.result: step for step in task.script.steps}
        owners = {step.owner.name for step in steps.values() if step.owner}
        calls = [step for step in steps.values() if step.action == "call"]
        # Conventions are told where the work is done: at the call that takes most of the inputs.
        working = max(calls, key=lambda step: len(step.args) + len(step.keywords), default=None)
        for step in steps.values():
            cls = _class_of(step, steps)
            if step.action != "call":
                if cls:
                    attributes.setdefault(cls, {})[step.names[0]] = None
                elif step.result not in owners:
                    functions.setdefault((None, step.names[0]), _Function())
                continue
            key = (step.names[0], "__init__") if not cls and step.result in owners else (cls, step.names[0])
            function = functions.setdefault(key, _Function())
            function.static = bool(step.owner and steps[step.owner.name].action == "read")
            function.calls.append(
                [_label(ref, task, i) for i, ref in enumerate(step.args)]
                + [f"{names[0]}=" for names, _ in step.keywords]
            )
            function.notes += handout.describe(task, step, step is working)
    for cls in dict.fromkeys(cls or name for cls, name in functions):
        if (None, cls) in functions:
            yield _function(cls, functions[None, cls], "")
            continue
        kept = "".join(f"\n        self.{name} = None" for name in attributes.get(cls, ()))
        methods = [
            _function(name, each, "    ", kept) for (owner, name), each in functions.items() if owner == cls
        ]
        yield f"class {cls}:\n" + "\n\n".join(methods)


def _class_of(step: Step, steps: dict[str, Step]) -> str | None:
    """The top-level name from which a step's owner comes."""
    if step.owner is None:
        return None
    source = steps[step.owner.name]
    return _class_of(source, steps) or source.names[0]


def _label(ref: Ref, task: Task, position: int) -> str:
    if ref.name in task.script.inputs:
        return ref.name
    read = next(
        (step for step in task.script.steps if step.result == ref.name and step.action == "read"), None
    )
    return task.script.labels.get(ref) or (read.names[0] if read else f"argument_{position + 1}")


def _function(name: str, function: _Function, indent: str, attributes: str = "") -> str:
    calls = function.calls or [[]]
    # Of calls that differ, the one on the training rows names the parameters.
    positional = max(
        ([each for each in call if each[-1] != "="] for call in calls),
        key=lambda call: (len(call), "X" in call),
    )
    least = min(sum(each[-1] != "=" for each in call) for call in calls)
    keywords = dict.fromkeys(each[:-1] for call in calls for each in call if each[-1] == "=")
    parameters = ["self"] if indent and not function.static else []
    parameters += [each + "=None" * (index >= least) for index, each in enumerate(dict.fromkeys(positional))]
    parameters += [f"{each}=None" for each in keywords if each not in positional]
    body = "raise NotImplementedError"
    if name == "__init__":
        names = [each.removesuffix("=None") for each in parameters[1:]]
        body = ("".join(f"\n        self.{each} = {each}" for each in names) + attributes).strip() or "pass"
    lines = [f"{indent}@staticmethod"] * function.static + [f"{indent}def {name}({', '.join(parameters)}):"]
    if function.notes:
        lines.append(_docstring(list(dict.fromkeys(function.notes)), indent + "    "))
    return "\n".join([*lines, f"{indent}    {body}"])


def _docstring(sentences: list[str], indent: str) -> str:
    escaped = (each.replace("\\", "\\\\").replace('"', '\\"') for each in sentences)
    first, *rest = (
        textwrap.fill(each, 100, initial_indent=indent, subsequent_indent=indent, break_long_words=False)
        for each in escaped
    )
    return f'{indent}"""{first.lstrip()}' + ("\n\n" + "\n".join(rest) + f"\n{indent}") * bool(rest) + '"""'


def _notebook(blocks: list[str]) -> str:
    cells: list[object] = [
        {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": block}
        for block in blocks
    ]
    metadata = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    return (
        json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}, indent=1)
        + "\n"
    )
