"""`grader schema`: the rubric's JSON Schema."""

import click


@click.command("schema")
def command() -> None:
    """Print the rubric's JSON Schema, for editors."""
    from grader.rubric.document import schema

    click.echo(schema())
