"""The base class of commands that take a formula."""

from __future__ import annotations

from itertools import islice

import click


class FormulaCommand(click.Command):
    """A formula may start with a minus sign, so an argument is an option only if it equals a full option name."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        value_counts = {
            name: 0 if parameter.is_flag or parameter.count else parameter.nargs
            for parameter in self.get_params(ctx)
            if isinstance(parameter, click.Option)
            for name in (*parameter.opts, *parameter.secondary_opts)
        }
        options: list[str] = []
        positionals: list[str] = []
        remaining = iter(args)
        for argument in remaining:
            if argument == "--":
                positionals += remaining
            elif argument in value_counts:
                values = list(islice(remaining, value_counts[argument]))
                options += [argument, *values]
                if len(values) < value_counts[argument]:
                    return super().parse_args(ctx, options)  # click reports the missing value
            elif argument.startswith("--") and value_counts.get(argument.partition("=")[0]):
                options.append(argument)
            else:
                positionals.append(argument)
        return super().parse_args(ctx, [*options, "--", *positionals])
