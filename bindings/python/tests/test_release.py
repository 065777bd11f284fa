"""What release 0.1.0 offers. Additions pass, unless they would break a caller."""

import dataclasses
import inspect
import typing

import pytest
import wavesmith
from wavesmith import Argument, Fix, Kernel, Location, Note

REQUIRED = inspect.Parameter.empty
SOURCE = {"source": REQUIRED, "target": None}
LANGUAGE = {
    "file_name": "<source>",
    "defines": None,
    "includes": None,
    "include_dirs": (),
    "code_object_version": None,
    "legacy": False,
    "allow": (),
}
# The positional parameters and then the keyword ones, each with its default.
SIGNATURES = {
    "assemble": (SOURCE, LANGUAGE | {"relocatable": False, "debug_info": False}),
    "check": (SOURCE, LANGUAGE),
    "link": ({"objects": REQUIRED}, {"build_id": None, "no_undefined": False}),
    "disassemble": ({"code_object": REQUIRED}, {}),
    "info": ({"file": REQUIRED}, {}),
    "Error": ({"diagnostics": REQUIRED}, {}),
    "DiagnosticWarning": ({"diagnostic": REQUIRED}, {}),
}
# Each type, with the fields that have it.
RECORDS = {
    "Location": {str: "file source_line", int: "line column end_column"},
    "Note": {str: "message", Location: "location"},
    "Fix": {str: "replacement", Location: "location"},
    "Diagnostic": {
        str: "name message text",
        typing.Literal["error", "warning"]: "severity",
        str | None: "help",
        Fix | None: "fix",
        Location | None: "location",
        tuple[Note, ...]: "notes",
    },
    "Argument": {str: "name type kind address_space", int: "offset size"},
    "Kernel": {
        str: "name",
        str | None: "demangled_name occupancy_limit",
        int: "code_size wavefront_size vgprs agprs sgprs vgpr_spills sgpr_spills lds_size"
        " scratch_size max_workgroup_size kernarg_size occupancy max_occupancy",
        bool: "uses_dynamic_stack",
        tuple[Argument, ...]: "arguments",
    },
    "CodeObject": {
        int | None: "bundle code_object_version",
        str | None: "id",
        str: "target",
        bool: "linked",
        int: "size",
        tuple[Kernel, ...]: "kernels",
    },
}


def test_every_name_is_exported():
    assert {*SIGNATURES, *RECORDS} <= {*wavesmith.__all__}
    assert isinstance(wavesmith.__version__, str)


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_takes_what_it_took(name):
    positional, keywords = SIGNATURES[name]
    signature = inspect.signature(getattr(wavesmith, name))
    released = positional | keywords
    assert {it: signature.parameters[it].default for it in released} == released
    assert list(signature.parameters)[: len(positional)] == list(positional)
    # These fail if a parameter can no longer be passed this way, or if a new one is required.
    signature.bind(*positional, **keywords)
    signature.bind(**released)


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_has_the_fields_that_it_had(name):
    record = getattr(wavesmith, name)
    released = {field: kind for kind, fields in RECORDS[name].items() for field in fields.split()}
    assert released.items() <= typing.get_type_hints(record).items()
    assert dataclasses.is_dataclass(record)
    # A program that makes a record knows nothing of later fields, so they need defaults.
    record(**dict.fromkeys(released))


def test_results_and_faults_have_the_types_that_they_had(source):
    code = wavesmith.link([wavesmith.assemble(source, relocatable=True)])
    assert type(code) is bytes and type(wavesmith.disassemble(code)) is str
    assert wavesmith.check(code) == []
    assert [type(it) for it in wavesmith.info(code)] == [wavesmith.CodeObject]
    with pytest.raises(wavesmith.Error) as error:
        wavesmith.assemble("v_nothing", "gfx900")
    assert error.value.diagnostics[0].name == "unknown-instruction"
    with pytest.warns(UserWarning) as caught:
        wavesmith.assemble('.warning "look"', "gfx900")
    assert caught[0].category is wavesmith.DiagnosticWarning
    assert caught[0].message.diagnostic.name == "user-warning"
