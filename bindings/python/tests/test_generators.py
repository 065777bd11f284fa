"""What a program that generates code asks for."""

import pytest
import wavesmith

SOURCE = """
.set TILE, 4 * 16
.set BACK, -8
.globl start
start: s_nop 0
loop: s_branch loop
.section .rodata, "a"
table: .long TILE
.size table, 4
.bss
.zero 32
"""


def test_bare_code_goes_both_ways():
    code = wavesmith.encode("v_add_f32 v0, v1, v2\ns_branch end\nend: s_endpgm", "gfx942")
    assert code == bytes.fromhex("01050002 000082bf 000081bf")
    add, branch, _ = wavesmith.decode(code, "gfx942")
    assert (add.mnemonic, str(add), add.data) == ("v_add_f32", "v_add_f32_e32 v0, v1, v2", code[:4])
    assert (add.reads, add.writes) == (("v1", "v2", "exec"), ("v0",))
    assert (branch.offset, branch.branch_offset, add.branch_offset) == (4, 0, None)


def test_bare_code_that_is_not_whole_is_refused():
    with pytest.raises(wavesmith.Error, match="`table`, whose address only a linker knows"):
        wavesmith.encode("s_add_u32 s0, s0, table@rel32@lo", "gfx942")
    with pytest.raises(wavesmith.Error, match="at offset 0x4"):
        wavesmith.decode(bytes.fromhex("000081bf ffffffff"), "gfx942")


@pytest.mark.parametrize("relocatable", [False, True])
def test_symbols_and_sections_are_given_by_name(relocatable):
    made = wavesmith.assemble(SOURCE, "gfx942", relocatable=relocatable)
    symbols, sections = wavesmith.symbols(made), wavesmith.sections(made)
    assert (symbols["TILE"].value, symbols["TILE"].section, symbols["BACK"].value) == (64, None, -8)
    assert symbols["loop"].value == sections[".text"].address + 4
    assert (sections[".text"].address == 0) == relocatable
    assert (symbols["table"].section, symbols["table"].size) == (".rodata", 4)
    assert sections[".rodata"].data == b"\x40\0\0\0"
    assert (sections[".bss"].size, sections[".bss"].data) == (32, b"")


def test_what_is_no_object_has_no_symbols():
    with pytest.raises(wavesmith.Error):
        wavesmith.symbols(b"s_endpgm")


def test_every_listed_target_assembles():
    targets = wavesmith.targets()
    assert {"gfx600", "gfx942", "gfx1170", "gfx11-generic"} <= set(targets)
    assert all(len(wavesmith.encode("s_endpgm", it)) == 4 for it in targets)


def test_a_target_may_be_spelt_as_comgr_does():
    long, short = "amdgcn-amd-amdhsa--gfx90a:xnack-", "gfx90a:xnack-"
    assert wavesmith.assemble("s_endpgm", long) == wavesmith.assemble("s_endpgm", short)


def test_an_instruction_can_be_looked_up():
    (answer,) = wavesmith.isa("v_perm_b32", "gfx942")
    assert answer["name"] == "v_perm_b32" and answer["forms"]
    assert [it["name"] for it in wavesmith.isa("ds_*_b96", "gfx900")] == ["ds_read_b96", "ds_write_b96"]
    with pytest.raises(wavesmith.Error, match="did you mean `s_endpgm`"):
        wavesmith.isa("s_endpgn")


def test_a_compressed_bundle_is_smaller_and_unpacks():
    code = wavesmith.assemble("s_endpgm", "gfx942")
    small = wavesmith.bundle([code], compress=True)
    assert len(small) < len(code) and wavesmith.extract(small)[0].data == code


def test_an_editable_listing_keeps_unused_bits_on_their_instruction():
    code = wavesmith.assemble(".long 0xd0310000, 0, 0x7c7c1008", "gfx1250")
    listing = wavesmith.disassemble(code, editable=True)
    assert "unused_bits" in listing and wavesmith.assemble(listing) == code
