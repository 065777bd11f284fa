// run:
// run: -dwarf-version=3
.cfi_sections .eh_frame, .debug_frame
.cfi_startproc
.cfi_return_column 20
.long 0
.cfi_def_cfa s32, 16
.cfi_def_cfa_register v1
.cfi_undefined a1
.cfi_same_value exec
.cfi_register pc, s[70]
.zero 300
.cfi_remember_state
.cfi_adjust_cfa_offset 4
.cfi_rel_offset 3, 8
.cfi_restore_state
.cfi_adjust_cfa_offset 8
.zero 3000
.cfi_offset 3, 8
.cfi_offset 2560, 8
.cfi_val_offset 3, 8
.cfi_val_offset 3, -8
.cfi_restore 3
.cfi_restore 64
.cfi_llvm_def_aspace_cfa 64, 8, 6
.cfi_escape 0, 0
.cfi_window_save
.cfi_endproc
.cfi_startproc simple
.cfi_personality 0x9b, personality
.cfi_lsda 0, table
.cfi_signal_frame
.long 0
.cfi_endproc
.cfi_startproc
.cfi_def_cfa_offset 8
.cfi_endproc
