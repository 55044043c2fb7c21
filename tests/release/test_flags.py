"""The command line of the release."""

import pytest
import typer

from pagerush.cli import app

PROGRAM = typer.main.get_command(app)


def takes(parameter):
    if getattr(parameter, "is_flag", False):
        return "no value"
    kind = {"int": "integer", "integer": "integer", "float": "number"}.get(parameter.type.name, "text")
    return f"{kind}, many times" if parameter.multiple or parameter.nargs == -1 else kind


def facts(name, command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for parameter in command.params:
        spellings = [f"argument {arguments.index(parameter) + 1}"] if parameter in arguments else parameter.opts
        default = "required" if parameter.required else f"default {parameter.default!r}".removesuffix(".0")
        variables = [parameter.envvar] if isinstance(parameter.envvar, str) else parameter.envvar or []
        for spelling in spellings:
            yield f"{name} {spelling}: {takes(parameter)}; {default}"
            yield from (f"{name} {spelling}: is {other}" for other in spellings if other > spelling)
            yield from (f"{name} {spelling}: undone by {other}" for other in parameter.secondary_opts)
            yield from (f"{name} {spelling}: from ${variable}" for variable in variables)


def all_facts():
    return [fact for each in [("pagerush", PROGRAM), *PROGRAM.commands.items()] for fact in facts(*each)]


def test_every_flag_keeps_its_spellings_default_and_variable(lost):
    assert lost("flags.txt", all_facts()) == []


def test_a_released_command_requires_nothing_new(release):
    recorded = (release / "flags.txt").read_text().splitlines()
    commands = {line.split()[0] for line in recorded}
    required = {fact for fact in all_facts() if fact.endswith("; required") and fact.split()[0] in commands}
    assert required <= set(recorded)


@pytest.mark.parametrize("flag", ["-h", "--help"])
@pytest.mark.parametrize("command", ["", "convert", "serve", "profile", "quantize", "check", "train-head"])
def test_help(command, flag, capsys):
    assert PROGRAM.main([*command.split(), flag], "pagerush", standalone_mode=False) == 0
    assert capsys.readouterr().out.startswith(f"Usage: pagerush {command}")
